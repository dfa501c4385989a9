"""The gap method: a frozen masked LM reads `Arg1 <mask> Arg2`, and small heads read the mask."""
