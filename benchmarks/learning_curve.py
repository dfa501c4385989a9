"""What corrections buy: `train gap --from` with 50, 200 and 800 labels of an unseen corpus.

    python benchmarks/learning_curve.py START_MODEL CORPUS

START_MODEL must not have learnt from the split that the labels come from. Each draw is a table of
two thirds of --pool implicit relations, of which a person checks a random sample, or the least
confident rows. Every model is scored on the implicit relations of --split.
"""

import argparse

import numpy as np

import explicitate
from explicitate.core.relations import prediction_from
from explicitate.core.runtime import Runtime
from explicitate.encoders.cache import VectorCache
from explicitate.evaluation.scoring import score_predictions
from explicitate.models.folder import find_folder
from explicitate.models.gap.encoder import Encoder
from explicitate.models.gap.heads import CORRECTION
from explicitate.models.gap.model import Parts
from explicitate.models.senses import decide
from explicitate.training.gap.adapting import adapt
from explicitate.training.gap.card import sense_predictions
from explicitate.training.gap.examples import IMPLICIT, as_relations, at_most, examples_of


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 200, 800])
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--pool", type=int, default=1500)
    parser.add_argument("--labels-from", default="train")
    parser.add_argument("--split", default="dev")
    options = parser.parse_args()
    if options.labels_from == options.split:
        parser.error("The labels must come from another split than the one that is scored.")
    corpus = explicitate.read_corpus(options.corpus)
    parts = Parts.of(find_folder(options.model))
    encoder, start = Encoder(parts.spec, Runtime()), parts.heads

    def read(split, limit):
        examples = at_most([e for e in examples_of(corpus, split) if e.kind == IMPLICIT], limit)
        vectors, _ = encoder.encode_pairs([e.pair for e in examples], VectorCache())
        return examples, start.features(vectors)

    pool, features = read(options.labels_from, options.pool)
    held, held_features = read(options.split, None)
    confidence = np.array([p.confidence for p in sense_predictions(start, features)])

    def scores(heads):
        both = (heads.distributions(task, held_features) for task in ("sense", CORRECTION))
        said = (decide({}, own, 0, factors) for own, factors in zip(*both))
        predictions = [prediction_from(senses, truncated=False) for senses in said]
        score = score_predictions(as_relations(held), predictions)
        return score.macro_f1.value, score.accuracy.value

    def scores_after(rows):
        before = start.distributions("sense", features[rows])
        return scores(adapt(parts, [pool[row] for row in rows], features[rows], before).parts.heads)

    print("0 labels: macro-F1 {:.1f}, accuracy {:.1f}".format(*scores(start)))
    size_of_table = 2 * len(pool) // 3
    tables = [
        np.random.default_rng(seed).permutation(len(pool))[:size_of_table]
        for seed in range(options.draws)
    ]
    unsure_first = [table[confidence[table].argsort()] for table in tables]
    for name, orders in {"random": tables, "least confident": unsure_first}.items():
        for size in (size for size in options.sizes if size <= size_of_table):
            found = np.array([scores_after(order[:size]) for order in orders])
            f1, accuracy = (f"{values.mean():.1f} ± {values.std():.1f}" for values in found.T)
            print(f"{size} {name} labels: macro-F1 {f1}, accuracy {accuracy}", flush=True)


if __name__ == "__main__":
    main()
