"""The gap method: a frozen masked LM reads `Arg1 <mask> Arg2`, and small heads read the mask."""

import os

# Unless this is set before it starts, onnxruntime reports its use to its maker over the network.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
