"""A gap model against transformers in fp32, on the same pairs in one run; and start-up and memory.

python benchmarks/gap_speed.py CORPUS [--pairs 1000] [--rows 2000 20000]
"""

import argparse
import csv
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import explicitate
from explicitate.evaluation.protocol import score_predictions
from explicitate.models.base import Runtime
from explicitate.models.gap.checkpoint import fetch
from explicitate.models.gap.encoder import Encoder
from explicitate.models.gap.model import read_parts, sense_predictions
from explicitate.models.loading import find_folder
from explicitate.models.sampling import clean_pair

BATCH = 32


def run(*arguments):
    """Seconds and peak megabytes of one command."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "explicitate", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def start_and_memory(name, pairs, sizes):
    run("pair", *pairs[0], "--model", name)
    print(f"warm pair: {min(run('pair', *pairs[0], '-m', name)[0] for _ in range(3)):.2f} s")
    print(f"--help: {min(run('--help')[0] for _ in range(3)):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.csv"), Path(folder, "out.csv")
        for rows in sizes:
            with source.open("w", newline="", encoding="utf-8") as file:
                cycled = itertools.islice(itertools.cycle(pairs), rows)
                csv.writer(file).writerows([("arg1", "arg2"), *cycled])
            seconds, peak = run("predict", source, "-o", target, "--model", name, "--quiet")
            print(f"predict, {rows:,} rows: {rows / seconds:.1f} pairs/s, peak {peak:.0f} MB")


def with_transformers(spec, tokens):
    """The seconds that the whole encoder takes in length-sorted batches, and its mask vectors."""
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained(fetch(spec.source, spec.revision).folder).eval()
    order = sorted(range(len(tokens)), key=lambda row: len(tokens[row].ids))
    vectors = torch.empty(len(tokens), len(spec.layers) * model.config.hidden_size)
    with torch.inference_mode():
        model(torch.tensor([tokens[0].ids]))
        start = time.perf_counter()
        for rows in (order[first : first + BATCH] for first in range(0, len(order), BATCH)):
            ids = [torch.tensor(tokens[row].ids) for row in rows]
            padded = torch.nn.utils.rnn.pad_sequence(ids, batch_first=True, padding_value=1)
            output = model(padded, attention_mask=padded != 1, output_hidden_states=True)
            gaps = range(len(rows)), [tokens[row].gap for row in rows]
            vectors[rows] = torch.hstack([output.hidden_states[n][gaps] for n in spec.layers])
    return time.perf_counter() - start, vectors.numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a corpus with a dev split")
    parser.add_argument("--model", default="base")
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--rows", type=int, nargs="*", default=[2000, 20_000])
    options = parser.parse_args()
    corpus = explicitate.read_corpus(options.corpus)
    relations = corpus.select("dev")[: options.pairs]
    pairs = list(map(clean_pair, relations))
    # First, because a child's peak memory is never reported below its parent's.
    start_and_memory(options.model, pairs, options.rows)

    model = explicitate.load(options.model)
    model.predict(pairs[:4])
    start = time.perf_counter()
    ours = model.predict(pairs)
    seconds = time.perf_counter() - start
    spec, heads = read_parts(find_folder(options.model))
    baseline, vectors = with_transformers(spec, list(map(Encoder(spec, Runtime()).tokenise, pairs)))
    exact = sense_predictions(heads, heads.features(vectors))
    for name, taken, answers in ((model.name, seconds, ours), ("transformers", baseline, exact)):
        f1 = score_predictions(relations, answers).macro_f1.value
        print(f"{name}: {len(pairs) / taken:.1f} pairs/s, dev macro-F1 {f1:.1f}")
    same = sum(one.level1 == other.level1 for one, other in zip(ours, exact)) / len(pairs)
    print(f"ratio: {baseline / seconds:.2f} (target 3); the same class for {same:.1%} of pairs")


if __name__ == "__main__":
    main()
