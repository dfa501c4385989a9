"""A gap model's speed, memory and rounding, against baselines measured in the same run.

python benchmarks/gap_speed.py CORPUS [--model base] [--pairs 300]
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import onnxruntime
from against_predict import run_measured, write_pairs

import explicitate
from explicitate.core.runtime import Runtime
from explicitate.encoders.checkpoint import fetch
from explicitate.encoders.prepared import GRAPH, prepared_graph
from explicitate.models.folder import find_folder
from explicitate.models.gap.encoder import Encoder
from explicitate.models.gap.model import Parts
from explicitate.training.gap.card import sense_predictions
from explicitate.training.sampling import clean_pair

BATCH = 32
ENDS = ("input", "output")
TABLE_ROWS = 1000


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_of_command(model, pairs):
    """Of the second run, as the first may prepare the model."""
    with tempfile.TemporaryDirectory() as folder:
        for rows in (pairs[:1], [*pairs, *(pair[::-1] for pair in pairs)][:TABLE_ROWS]):
            table, output = write_pairs(rows, Path(folder, "in.csv")), Path(folder, "out.csv")
            _, peak = run_measured("predict", table, "-qo", output, "--model", model)
    return peak


def baseline_seconds(rows):
    """The whole of XLM-R base in transformers, in fp32 and in batches sorted by length."""
    import torch
    from transformers import AutoModel

    spec = Parts.of(find_folder("base@1")).spec
    model = AutoModel.from_pretrained(fetch(spec.source, spec.revision).folder).eval()
    rows = sorted(map(torch.tensor, rows), key=len)
    batches = [
        torch.nn.utils.rnn.pad_sequence(rows[first : first + BATCH], True, 1)
        for first in range(0, len(rows), BATCH)
    ]
    with torch.inference_mode():
        model(batches[0][:1])
        return seconds_of(lambda: [model(ids, attention_mask=ids != 1) and None for ids in batches])


def products(spec):
    """Billions of operations a second in one core's integer products, and their share of time."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_profiling = 1, True
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    with tempfile.TemporaryDirectory() as folder:
        options.profile_file_prefix = f"{folder}/profile"
        session = onnxruntime.InferenceSession(prepared_graph(spec, "int8") / GRAPH, options)
        embedded = np.random.default_rng(0).normal(size=(1, 240, session.get_inputs()[0].shape[2]))
        rows = {"wanted": np.arange(0, 240, 48), "groups": np.array([[0, 240, 48]])}
        for _ in range(10):
            session.run(None, {"embedded": embedded.astype("f4"), **rows})
        events = json.loads(Path(session.end_profiling()).read_bytes())
    spent, operations = Counter(), 0
    for event in (event for event in events if event["cat"] == "Node"):
        spent[kind := event["args"]["op_name"]] += event["dur"]
        if kind == "MatMulIntegerToFloat":
            [given], [made] = (event["args"][f"{end}_type_shape"][0].values() for end in ENDS)
            operations += 2 * np.prod(given) * made[-1]
    del spent["Loop"]  # Its steps are counted one by one.
    integer = spent["MatMulIntegerToFloat"]
    return operations / integer / 1000, integer / spent.total()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a corpus with a dev split")
    parser.add_argument("--model", default="base")
    parser.add_argument("--pairs", type=int, default=300)
    options = parser.parse_args()
    every = list(map(clean_pair, explicitate.read_corpus(options.corpus).select("dev")))
    print(f"peak MB of predict: {peak_of_command(options.model, every):.0f}")
    pairs, model = every[: options.pairs], explicitate.load(options.model)
    model.predict(pairs[:40])
    seconds = seconds_of(lambda: model.predict(pairs))
    parts = Parts.of(find_folder(options.model))
    spec, heads = parts.spec, parts.heads
    tokenise = Encoder(spec, Runtime()).tokenise
    baseline = baseline_seconds([tokenise(pair).ids for pair in pairs])
    print(f"{model.version}: {len(pairs) / seconds:.1f} pairs a second")
    print(f"transformers: {len(pairs) / baseline:.1f}; ratio {baseline / seconds:.1f}")
    print(
        "products: {:.0f} billion operations a second, {:.0%} of the time".format(*products(spec))
    )
    rounded, exact = (
        sense_predictions(heads, heads.features(Encoder(spec, Runtime(), p).encode_pairs(every)[0]))
        for p in ("int8", "fp32")
    )
    same = np.mean([one.level1 == other.level1 for one, other in zip(rounded, exact)])
    print(f"the same class as in fp32: {same:.1%} of {len(every)} pairs")


if __name__ == "__main__":
    main()
