"""Language models probed side by side on one corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from explicitate.core.label_sets import FOUR_WAY
from explicitate.core.runtime import Runtime
from explicitate.encoders.cache import VectorCache
from explicitate.evaluation.report import Table
from explicitate.evaluation.signatures import fingerprints, signature
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.files import AnyPath
from explicitate.models.explicitation.classifiers import CountClassifier
from explicitate.models.explicitation.voting import RULES
from explicitate.papers.paper2021 import probing
from explicitate.papers.paper2021.ranking import label_matrix, rank
from explicitate.training.explicitation.composing import (
    estimate_prior,
    explicit_classifier,
    open_scorer,
)
from explicitate.training.explicitation.lexicons import Lexicon
from explicitate.training.sampling import sample


@dataclass(frozen=True)
class Compared:
    signature: str
    baselines: Mapping[str, probing.Agreement]
    probes: Mapping[str, probing.Probe]
    revisions: Mapping[str, str]

    def rows(self) -> list[dict[str, object]]:
        return [{"model": name, **asdict(row)} for name, row in self.baselines.items()] + [
            {
                "model": name,
                **asdict(p.agreement),
                **{f"macro_f1_{r}": p.macro_f1[r] for r in RULES},
            }
            for name, p in self.probes.items()
        ]

    def tables(self) -> list[Table]:
        columns = ["model", "relations", "connective", "sense", *(f"macro_f1_{r}" for r in RULES)]
        agreement = Table(
            "Agreement of the likeliest connective, in percent",
            ["Model", "Relations", "Connective", "Sense", *(f"Macro-F1, {r}" for r in RULES)],
            [[row.get(column) for column in columns] for row in self.rows()],
            [f"Signature: {self.signature}"],
        )
        return [agreement, probing.shift_table(self.probes)]

    def record(self) -> dict[str, object]:
        models = {n: {"revision": self.revisions[n], **asdict(p)} for n, p in self.probes.items()}
        baselines = {name: asdict(row) for name, row in self.baselines.items()}
        return {"signature": self.signature, "baselines": baselines, "models": models}


def compare_lms(
    corpus: Corpus,
    lms: Sequence[str],
    lexicon: Lexicon,
    runtime: Runtime,
    cache: VectorCache,
    *,
    split: str | None,
    classifier: AnyPath | None,
    template: str,
    prior: Corpus | None,
    size: int | None,
    causal_tokens: int | None,
    seed: int,
) -> Compared:
    split, words = split or ("test" if "test" in corpus.splits else "all"), lexicon.connectives
    relations = sample(probing.with_connectives(corpus, split), size, seed)
    trained = explicit_classifier(classifier, runtime)[0] if classifier else None
    # A bare list of words has no counts, so there the classifier says what a connective means.
    counts = trained if trained and not all(words.values()) else CountClassifier(words)
    label_matrix(trained or counts, FOUR_WAY)
    scorers = {name: open_scorer(name, words, runtime, template, causal_tokens) for name in lms}
    probes = {}
    for name, scorer in scorers.items():
        means = estimate_prior(scorer, prior, seed, cache) if prior else None
        ranking = rank(scorer, relations, cache, means)
        probes[name] = probing.probe(ranking, relations, counts, trained or counts)
    signed = signature(
        [corpus],
        split=split,
        relations=f"{len(relations)}/{len(corpus.select(split))}",
        connectives=lexicon.name,
        classifier=classifier or "counts",
        template=template,
        prior=prior and fingerprints([prior]),
        causal_tokens=causal_tokens,
        seed=seed,
    )
    revisions = {name: scorer.lm.revision for name, scorer in scorers.items()}
    return Compared(
        signed, probing.always(relations, tuple(words), counts, cache), probes, revisions
    )
