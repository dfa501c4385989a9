"""The model card: what a model learnt from, how it scores, and where it is weak."""

from collections.abc import Sequence
from dataclasses import dataclass

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Prediction, prediction_from
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.spec import EncoderSpec
from explicitate.evaluation.evaluations import Evaluation
from explicitate.evaluation.protocol import Answers, Protocol
from explicitate.evaluation.report import Table, markdown_text, render
from explicitate.evaluation.scores import Score
from explicitate.io.corpora.corpus import Corpus
from explicitate.models.base import Model
from explicitate.models.gap.heads import Heads
from explicitate.models.gap.model import Parts
from explicitate.training.sampling import clean_pair

Scored = tuple[str, Score]


@dataclass(frozen=True)
class Trained:
    parts: Parts
    #: What was chosen, and from what.
    method: str
    tables: Sequence[Table]
    scores: Sequence[Scored]


_WEAKNESSES = """\
## Known weaknesses

- It reads at most {tokens} tokens of the two texts, and no context.
- Rare classes are its weakest, and finer senses are less reliable than the class.
- Its probabilities can mislead in a genre or language that has no score here, so check a sample.
- The licences above are those of the training text, of which the model holds none. Whether they
  reach the weights is unsettled, so take advice before commercial use.
"""


def score_table(title: str, scores: Sequence[Scored], notes: Sequence[str] = ()) -> Table:
    labels = sorted({label for _, score in scores for label in score.labels})
    rows = [
        [
            *(name, score.relations, score.macro_f1, score.accuracy and score.accuracy.value),
            next(iter(score.baselines.values())).macro_f1,
            *(score.labels[label].f1 if label in score.labels else None for label in labels),
        ]
        for name, score in scores
    ]
    legend = (
        "Percent, with 95% intervals. The baseline is the macro-F1 of always giving the commonest "
        "label, and each class has its F1."
    )
    header = ["", "Pairs", "Macro-F1", "Accuracy", "Baseline", *labels]
    return Table(title, header, rows, [legend, *notes])


def select_unseen(corpus: Corpus, learnt: Sequence[Corpus]) -> Protocol:
    """A corpus's test relations. Call it before training starts."""
    protocol = Protocol(corpus)
    seen = {clean_pair(relation) for each in learnt for relation in each.relations}
    if protocol.split != "test" and (shared := seen & {*map(clean_pair, protocol.relations)}):
        raise InputError(
            f"{corpus.name} has no test split, so {option('report')} would score the pairs that "
            f"the model learns from ({len(shared):,} of them). Report on another corpus, or put "
            "rows in a split named test."
        )
    return protocol


def sense_predictions(heads: Heads, features: Array) -> list[Prediction]:
    """Predictions that hold senses alone, which is all that scoring needs."""
    return [
        prediction_from(each, truncated=False) for each in heads.distributions("sense", features)
    ]


def held_out(protocol: Protocol, model: Model, cache: VectorCache) -> Evaluation:
    predictions = model.predict(map(clean_pair, protocol.relations), cache=cache)
    return protocol.evaluate(Answers("this model", "", predictions))


def name_of(found: Evaluation) -> str:
    return f"{found.corpus}, {'mean' if found.languages else found.split}"


def held_out_table(evaluations: Sequence[Evaluation]) -> Table:
    scores, notes = [], []
    for found in evaluations:
        scores += [(name := name_of(found), found.score)]
        scores += [(f"{found.corpus}, {part}", score) for part, score in found.languages.items()]
        if found.level2 and found.level2.accuracy and found.calibration:
            notes.append(
                f"{name}: accuracy at level 2 is {found.level2.accuracy.value:.1f}, and the "
                f"expected calibration error is {found.calibration.error:.1f} points."
            )
    return score_table("Test scores", scores, notes)


def write_card(spec: EncoderSpec, origin: str, tables: Sequence[Table]) -> str:
    revision = f" at revision {spec.revision}" if spec.revision else ""
    introduction = markdown_text(
        f"Heads on the {'adapted' if spec.adapter else 'frozen'} encoder {spec.source}{revision}, "
        f"which read the mask at layers {', '.join(map(str, spec.layers))}. {origin}"
    )
    heading = f"# A gap model for explicitate\n\n{introduction}\n"
    weaknesses = _WEAKNESSES.format(tokens=spec.max_tokens)
    return "\n".join([heading, render(tables, "markdown"), weaknesses])
