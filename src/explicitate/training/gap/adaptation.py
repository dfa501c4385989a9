"""A gap model from another and a user's labels, with cross-validated scores of the change."""

from collections.abc import Mapping
from statistics import fmean

from explicitate.core.messages import notify, option
from explicitate.core.senses import is_under
from explicitate.evaluation.protocol import score_predictions
from explicitate.evaluation.results import Score
from explicitate.models.gap.encoder import Encoder
from explicitate.models.gap.heads import Heads
from explicitate.models.gap.model import sense_predictions
from explicitate.training.gap.adapting import adapt, shares_labels
from explicitate.training.gap.card import score_table
from explicitate.training.gap.data import as_relations, check_enough, data_table, gather
from explicitate.training.gap.examples import DISPLACED, SUPERVISED, as_they_are_read
from explicitate.training.gap.new_heads import Trained
from explicitate.training.jobs import Job

# A model that gets fewer labels than this right has been shown only its mistakes.
_ONLY_MISTAKES = 0.1
_SHOWN_ONLY_MISTAKES = (
    "Nearly every label differs from the model's answer. If you left the right answers blank, add "
    f"{option('accept_predictions', True)}: a model that sees only its mistakes unlearns the rest, "
    "and these scores cannot show it."
)


def adapt_and_validate(
    job: Job, encoder: Encoder, start: Heads, limits: Mapping[str, int]
) -> Trained:
    corpora, kinds = job.corpora, (*SUPERVISED, DISPLACED)
    examples = [
        example
        for split in ("train", "dev")
        for example in gather(corpora, split, kinds, limits, as_they_are_read)
    ]
    check_enough(examples, corpora)
    features = start.features(encoder.encode_pairs([e.gap for e in examples], job.cache)[0])
    adapted = adapt(start, examples, features, job.seed)
    rows = [row for row, example in enumerate(examples) if example.sense]
    relations = as_relations([examples[row] for row in rows])
    scores = [("after", score_predictions(relations, [adapted.held_out[row] for row in rows]))]
    notes = ["After: each fifth of the pairs is labelled by a model that learnt from the rest."]
    if shares_labels(start.by_task["sense"].labels, [r.senses[0] for r in relations]):
        before = sense_predictions(start, features[rows])
        scores.insert(0, ("before", score_predictions(relations, before)))
        right = fmean(is_under(p.sense or "", r.senses[0]) for p, r in zip(before, relations))
        blanks = any("unlabelled" in corpus.dropped for corpus in corpora)
        if blanks and right < _ONLY_MISTAKES:
            notify(_SHOWN_ONLY_MISTAKES)
        if warning := _if_worse(*(score for _, score in scores)):
            notify(warning)
            notes.append(warning)
    else:
        notes.append("There is no score before, as the starting model has other labels.")
    tables = [
        data_table(corpora, examples, kinds),
        score_table("Cross-validated scores", scores, notes),
    ]
    return Trained(adapted.heads, "", tables, scores)


def _if_worse(before: Score, after: Score) -> str | None:
    pairs = {"macro-F1": (before.macro_f1, after.macro_f1)}
    if before.accuracy and after.accuracy:
        pairs["accuracy"] = before.accuracy, after.accuracy
    falls = [
        f"{metric} falls from {old.value:.1f} to {new.value:.1f}"
        for metric, (old, new) in pairs.items()
        if round(new.value, 1) < round(old.value, 1)
    ]
    if not falls:
        return None
    return (
        "Cross-validation finds this model worse than the one it started from: "
        f"{' and '.join(falls)}. Keep using that one, or label more pairs and train again."
    )
