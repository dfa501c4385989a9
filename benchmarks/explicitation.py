"""Explicitation against the paper's plain loop, on the same pairs in the same run.

    python benchmarks/explicitation.py CORPUS --classifier DIR --pairs 20

DIR is a folder that `explicitate train explicit` wrote. The plain loop reads one candidate at a
time: a classifier pass for each connective and, for a causal LM, an LM pass for each too, with the
networks as transformers loads them. Times are CPU seconds.
Exits 1 if a label differs or a ratio misses its target.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import torch

import explicitate
from explicitate.core.relations import Gap
from explicitate.core.runtime import Runtime
from explicitate.core.senses import most_likely
from explicitate.encoders.pretrained import Pretrained
from explicitate.io.corpora.formats import read_corpus
from explicitate.models.explicitation.scorers import CausalScorer
from explicitate.models.explicitation.voting import logits, segments
from explicitate.training.sampling import clean_pair, sample

MASKED_TARGET, CAUSAL_TARGET = 15, 6


def plain_scores(scorer, network, pair):
    if not isinstance(scorer, CausalScorer):
        # One pass in the paper too. Ours stands in for it, which favours the plain loop.
        return torch.tensor(scorer.encode_pairs([pair])[0][0])
    scores = []
    [gap], _ = scorer.read(Gap(*pair))
    for text in scorer.candidates(gap):
        ids = scorer.tokenizer(text, return_tensors="pt")["input_ids"]
        found = network(ids, use_cache=False).logits[0, :-1]
        scores.append(-torch.nn.functional.cross_entropy(found, ids[0, 1:], reduction="sum"))
    return torch.stack(scores)


@torch.inference_mode()
def plain_label(model, lm_network, classifier_network, pair):
    classifier, total = model.classifier, 0
    candidates = [(pair[0], connective, pair[1]) for connective in model.scorer.connectives]
    texts = segments(candidates, classifier.tokenizer, classifier.max_tokens)
    for text, weight in zip(texts, plain_scores(model.scorer, lm_network, pair).softmax(dim=0)):
        batch = classifier.tokenizer(*text, return_tensors="pt")
        total = total + weight * logits(classifier_network, batch)[0].softmax(dim=0)
    return most_likely(dict(zip(classifier.senses, total.tolist())))


def measure(lm, classifier, pairs):
    with tempfile.TemporaryDirectory() as scratch:
        model = explicitate.compose(Path(scratch) / "model", lm=lm, classifier=classifier).model
        model.predict([("The weights load.", "The clock starts.")])
        scorer, trained = model.scorer, model.classifier
        networks = (
            scorer.lm.network(scorer.kind, Runtime()),
            Pretrained(str(trained.folder)).network(trained.kind, Runtime()),
        )
        start = time.process_time()
        fast = [prediction.sense for prediction in model.predict(pairs)]
        middle = time.process_time()
        plain = [plain_label(model, *networks, pair) for pair in pairs]
        end = time.process_time()
    target = CAUSAL_TARGET if isinstance(model.scorer, CausalScorer) else MASKED_TARGET
    ratio, same = (end - middle) / (middle - start), sum(a == b for a, b in zip(fast, plain))
    print(
        f"{lm}: {(middle - start) / len(pairs):.2f} s a pair against "
        f"{(end - middle) / len(pairs):.2f} s, {ratio:.1f} times as fast (target {target}); "
        f"{same} of {len(pairs)} labels identical"
    )
    return ratio >= target and same == len(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus")
    parser.add_argument("--classifier", required=True)
    parser.add_argument("--lm", action="append", help="Default: RoBERTa-base and GPT2.")
    parser.add_argument("--pairs", type=int, default=20)
    arguments = parser.parse_args()
    relations = sample(read_corpus(arguments.corpus).select("dev"), arguments.pairs, seed=0)
    pairs = [clean_pair(relation) for relation in relations]
    met = [
        measure(lm, arguments.classifier, pairs) for lm in arguments.lm or ["RoBERTa-base", "GPT2"]
    ]
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
