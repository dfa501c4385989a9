"""The two papers' experiments, and explicitation models from parts of the user's choice.

A corpus is whatever `read_corpus` takes or gives. Arguments are as the flags of the commands.
Every step is cached, so a call that was stopped goes on from where it was.
"""

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from explicitate.analysis.figures import figure_file
from explicitate.api.findings import Report, check_counts
from explicitate.api.labeller import Labeller
from explicitate.api.loading import load
from explicitate.api.training import listed, model_folder, on_disk
from explicitate.core.errors import InputError, require_extra
from explicitate.core.messages import option
from explicitate.core.runtime import Runtime
from explicitate.core.senses import FOUR_WAY
from explicitate.evaluation.signatures import fingerprints, signature
from explicitate.io.corpora.formats import read_corpus, read_for_text
from explicitate.io.files import AnyPath
from explicitate.papers import CACHE
from explicitate.training import sampling

Names = AnyPath | Sequence[AnyPath]


def compose(
    output: AnyPath,
    *,
    lm: AnyPath = "RoBERTa-base",
    connectives: AnyPath = "paper",
    classifier: AnyPath | None = None,
    rule: str = "marginal",
    template: str = "paper",
    prior: Any = None,
    exact: bool = False,
    encoding: str | None = None,
    seed: int = 0,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = None,
) -> Labeller:
    """Write an explicitation model to the folder `output`, and load it."""
    from explicitate.models.explicitation.model import Ranker
    from explicitate.training.explicitation import composing
    from explicitate.training.jobs import Job

    target = model_folder(output, [lm, connectives, prior], force)
    words = composing.choose_lexicon(connectives, encoding)
    wanted = Ranker(
        words.connectives, words.language, str(lm), template=template, rule=rule, exact=exact
    )
    with target.writing() as folder:
        job = Job(_unlabelled(prior), folder, seed, Runtime(device, threads), CACHE)
        composing.compose(job, wanted, words.name, classifier)
    return load(target.path, device=device, threads=threads)


def probe(
    corpus: Any,
    lms: Names = "RoBERTa-base",
    *,
    split: str | None = None,
    connectives: AnyPath = "paper",
    classifier: AnyPath | None = None,
    template: str = "paper",
    prior: Any = None,
    sample: int | None = None,
    causal_tokens: int | None = None,
    figure: AnyPath | None = None,
    seed: int = 0,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = None,
) -> Report:
    """Compare language models by the connectives that they put in a corpus's gaps.

    `to_pandas()` has a row for each model and baseline. All scores are in percent.
    """
    require_extra("torch", "torch", "transformers", purpose="Probing")
    from explicitate.models.explicitation.voting import CountClassifier
    from explicitate.papers import probing
    from explicitate.training.explicitation import composing

    check_counts(sample=sample, causal_tokens=causal_tokens)
    drawing = figure_file(figure, on_disk([corpus, connectives, prior]), force)
    corpus, unlabelled, runtime = read_corpus(corpus), _unlabelled(prior), Runtime(device, threads)
    split = split or ("test" if "test" in corpus.splits else "all")
    relations = sampling.sample(probing.with_connectives(corpus, split), sample, seed)
    lexicon = composing.choose_lexicon(connectives)
    words = lexicon.connectives
    trained = composing.explicit_classifier(classifier, runtime)[0] if classifier else None
    # A bare list of words has no counts, so there the classifier says what a connective means.
    counts = trained if trained and not all(words.values()) else CountClassifier(words)
    # What is unusable is named before anything is computed.
    probing.label_matrix(trained or counts, FOUR_WAY)
    scorers = {
        name: composing.open_scorer(name, words, runtime, template, causal_tokens)
        for name in probing.name_lms(_names(lms))
    }
    probes = {}
    for name, scorer in scorers.items():
        means = composing.estimate_prior(scorer, unlabelled[0], seed, CACHE) if unlabelled else None
        ranking = probing.rank(scorer, relations, means)
        probes[name] = probing.probe(ranking, relations, counts, trained or counts)
    signed = signature(
        [corpus],
        split=split,
        relations=f"{len(relations)}/{len(corpus.select(split))}",
        connectives=lexicon.name,
        classifier=classifier or "counts",
        template=template,
        prior=fingerprints(unlabelled) or None,
        causal_tokens=causal_tokens,
        seed=seed,
    )
    revisions = {name: scorer.lm.revision for name, scorer in scorers.items()}
    found = probing.Compared(signed, probing.always(relations, [*words], counts), probes, revisions)
    if drawing:
        found.chart()._save(drawing)
    return Report(found.tables(), found.rows(), found.record())


def reproduce_2019(
    *,
    pdtb2: Any = None,
    pdtb3: Any = None,
    tdb: Any = None,
    gdtb: Any = "gdtb",
    second: Sequence[Any] | None = None,
    ted_mdb: Any = "ted-mdb",
    encoder: AnyPath | None = None,
    runs: int = 100,
    epochs: int = 100,
    models: Names = ("base", "large"),
    figure: AnyPath | None = None,
    seed: int = 0,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = None,
) -> Report:
    """Tables 2 to 5 of the paper on zero-shot transfer, beside the published figures.

    `to_pandas()` has a row for each training set, test set and run, with each class's F1.
    """
    require_extra("torch", "torch", purpose="Reproducing the 2019 paper")
    from explicitate.models.transfer.encoders import DEFAULT_ENCODER
    from explicitate.papers import report_2019 as report
    from explicitate.papers.study_2019 import Study, run_study
    from explicitate.training.transfer.runs import Schedule

    check_counts(2, runs=runs)
    check_counts(epochs=epochs)
    if tdb is not None and second:
        raise InputError(f"{option('second')} names stand-ins for {option('tdb')}. Give only one.")
    others = [tdb] if tdb is not None else listed(second or ["ted-cdb", "pcc"])
    drawing = figure_file(figure, on_disk([pdtb2, pdtb3, gdtb, ted_mdb, *others]), force)
    licensed = {"pdtb2": pdtb2, "pdtb3": pdtb3, "tdb": tdb}
    study = Study(
        english=read_corpus(gdtb) if pdtb3 is None else read_corpus(pdtb3, split_scheme="pitler"),
        second=[read_corpus(source) for source in others],
        ted_mdb=read_corpus(ted_mdb),
        pdtb2=None if pdtb2 is None else read_corpus(pdtb2, split_scheme="pitler"),
        licensed=[name for name, source in licensed.items() if source is not None],
        encoder=os.fspath(encoder or DEFAULT_ENCODER),
        schedule=Schedule(epochs),
        runs=runs,
        seed=seed,
        models=[name for name in _names(models) if name != "none"],
    )
    found = run_study(study, Runtime(device, threads))
    if drawing:
        report.spread_chart(found)._save(drawing)
    tables, every_run = report.tables(study, found), report.every_run(found)
    record = {"tables": [asdict(table) for table in tables], "runs": every_run}
    return Report(tables, report.rows(found), record)


def reproduce_2021(
    *,
    pdtb2: Any = None,
    gdtb: Any = "gdtb",
    biodrb: Any = "biodrb",
    lms: Names = "paper",
    preset: str | None = None,
    encoder: AnyPath | None = None,
    runs: int = 4,
    sample: int | None = None,
    causal_tokens: int | None = None,
    full_biodrb: bool = False,
    models: Names = "distant",
    dry_run: bool = False,
    figure: AnyPath | None = None,
    seed: int = 0,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = None,
) -> Report:
    """The paper on explicitation: which of its claims hold, and its Tables 2 to 4 beside ours.

    `to_pandas()` has a row for each system, test set, label set and run. With `dry_run`, nothing
    is run, and the result is the expected time and downloads of each step.
    """
    require_extra("torch", "torch", "transformers", purpose="Reproducing the 2021 paper")
    from explicitate.papers import cost_2021 as cost
    from explicitate.papers import report_2021 as report
    from explicitate.papers.probing import name_lms
    from explicitate.papers.study_2021 import Study, run_study
    from explicitate.training.explicitation.fine_tuning import choose_preset

    check_counts(runs=runs, sample=sample, causal_tokens=causal_tokens)
    drawing = figure_file(figure, on_disk([pdtb2, gdtb, biodrb]), force)
    stand_in, runtime = pdtb2 is None, Runtime(device, threads)
    study = Study(
        corpus=read_corpus(gdtb) if stand_in else read_corpus(pdtb2, split_scheme="kurfali-2021"),
        biodrb=None if isinstance(biodrb, str) and biodrb == "none" else read_corpus(biodrb),
        lms=name_lms(_names(lms)),
        preset=choose_preset(preset or ("small" if stand_in else "paper"), encoder),
        models=[name for name in _names(models) if name != "none"],
        runs=runs,
        seed=seed,
        sample=sample,
        causal_tokens=causal_tokens,
        full_biodrb=full_biodrb,
    )
    if dry_run:
        table, note = cost.estimate_cost(study, runtime)
        steps = [dict(zip(("step", "minutes", "megabytes"), row)) for row in table.rows]
        return Report([table], steps, steps, note)
    found = run_study(study, runtime)
    scores = report.scores_of(study, found)
    if drawing:
        report.score_chart(study, scores)._save(drawing)
    tables = report.tables(study, found, scores)
    return Report(tables, report.rows(found), {"tables": [asdict(table) for table in tables]})


def _names(given: Names) -> list[str]:
    return [str(name) for name in ([given] if isinstance(given, str | os.PathLike) else given)]


def _unlabelled(prior: Any) -> list[Any]:
    """The corpus, if any, that a prior is estimated on. A file of pairs needs no labels."""
    read = read_for_text if isinstance(prior, str | os.PathLike) else read_corpus
    return [] if prior is None else [read(prior)]
