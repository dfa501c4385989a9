"""From corpora to a gap model's folder: new heads, or those of another model adapted."""

import os
from collections.abc import Mapping, Sequence

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.encoders.choosing import choose_encoder
from explicitate.io.corpora.corpus import Corpus
from explicitate.models.folder import CARD, find_folder
from explicitate.models.gap.encoder import Encoder
from explicitate.models.loading import load_model
from explicitate.training.gap import card
from explicitate.training.gap.adapting import adapt_and_validate
from explicitate.training.gap.examples import check_limits
from explicitate.training.gap.new_heads import fit_and_calibrate, learnt_and_held
from explicitate.training.jobs import Job, Outcome


def train(
    job: Job,
    *,
    start: str | os.PathLike[str] | None = None,
    encoder: str | None = None,
    layers: Sequence[int] | None = None,
    explicit_only: bool = False,
    limits: Mapping[str, int] | None = None,
    report: Sequence[Corpus] = (),
) -> Outcome:
    if start and (encoder or layers or explicit_only):
        raise InputError(
            f"{option('start')} keeps that model's encoder and learns from every label. "
            f"Leave out {option('encoder')}, {option('layers')} and {option('explicit_only')}."
        )
    check_limits(limits := limits or {}, job.corpora)
    tests = [card.select_unseen(corpus, job.corpora) for corpus in report]
    if start:
        trained = adapt_and_validate(job, find_folder(start), limits)
    else:
        learnt, held = learnt_and_held(job.corpora, explicit_only, limits)
        reader = Encoder(choose_encoder(encoder or "base", layers), job.runtime)
        trained = fit_and_calibrate(job, reader, learnt, held, explicit_only)
    spec, tables, scores = trained.parts.spec, list(trained.tables), list(trained.scores)
    about = {"description": f"Heads on {spec.source}, read at the gap."}
    trained.parts.save(job.folder, about=about, card="")
    if tests:  # Nothing is chosen by these scores.
        model = load_model(job.folder, job.runtime)
        results = [card.held_out(test, model, job.cache) for test in tests]
        tables.append(card.held_out_table(results))
        scores += [(card.name_of(result), result.score) for result in results]
    (job.folder / CARD).write_text(card.write_card(spec, trained.method, tables), encoding="utf-8")
    figures = {
        (name, metric): estimate.value
        for name, score in scores
        for metric, estimate in [("macro-F1", score.macro_f1), ("accuracy", score.accuracy)]
        if estimate
    }
    return Outcome(figures, tables=tables)
