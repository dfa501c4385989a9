"""A shared task's report: its gold files, a system's answers to them, and the signature."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import astuple
from pathlib import Path

from explicitate.core import __version__
from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.evaluation.evaluations import OfficialEvaluation
from explicitate.evaluation.scores import OfficialScore
from explicitate.evaluation.signatures import fields, model_fields
from explicitate.evaluation.tasks import conll_answers, conll_scores, disrpt_answers, disrpt_scores
from explicitate.io.corpora.annotation_files import file_in
from explicitate.io.corpora.conll import GOLD_FILES, PARSES_FILES, read_parses, read_token_relations
from explicitate.io.corpora.disrpt import Rels, disrpt_files, read_disrpt_file
from explicitate.io.results.exports.shared_tasks import OUTPUT_FILE
from explicitate.models.base import Model

#: A file or folder of answers, or what opens a model once the gold has been checked.
System = Path | Callable[[], Model]


def evaluate_disrpt(
    source: Path, system: System, split: str | None, encoding: str | None
) -> OfficialEvaluation:
    paths = disrpt_files(source, split)
    theirs = _counterparts(paths, system) if isinstance(system, Path) else {}
    files = [read_disrpt_file(path, encoding) for path in theirs or paths]
    # The corpora of other frameworks tag segments, which is another task.
    files = [file for file in files if isinstance(file, Rels) or "B" in file.labels] or files
    for file in files:
        disrpt_scores.check_gold(file)
    if isinstance(system, Path):
        answers = [
            disrpt_scores.answers_in(read_disrpt_file(theirs[file.path], encoding), file)
            for file in files
        ]
        names = system.name, fields(predictions=_hash(answers))
    else:
        for file in files:
            disrpt_answers.check_has_text(file)
        model = system()
        answers = [disrpt_answers.answers_to(file, model) for file in files]
        names = model.name, model_fields(model)
    scores = [s for both in zip(files, answers) for s in disrpt_scores.scores_of(*both)]
    notes = [
        f"{file.path.name}: {count:,} answers are labels that the gold never has."
        for file, own in zip(files, answers)
        if isinstance(file, Rels) and (known := set(file.labels))
        if (count := sum(answer not in known for answer in own))
    ]
    gold = [([at for _, at in disrpt_scores.places_in(file)], file.labels) for file in files]
    return _report("disrpt", source, gold, names, [*disrpt_scores.means_of(scores), *scores], notes)


def _counterparts(gold: Sequence[Path], predictions: Path) -> dict[Path, Path]:
    """A system need not answer both tasks, but in one it must answer for every corpus."""
    given = disrpt_files(predictions, "all")
    wanted = [path for path in gold if path.suffix.lower() in {p.suffix.lower() for p in given}]
    if len(wanted) == len(given) == 1:
        return {wanted[0]: given[0]}
    by_name = {path.name.lower(): path for path in given}
    if missing := [path.name for path in wanted or gold if path.name.lower() not in by_name]:
        raise InputError(
            f"{predictions} has no answers to {missing[0]}. Give a file of that name and kind, or "
            f"score other gold files, as with {option('split')}."
        )
    return {path: by_name[path.name.lower()] for path in wanted}


def evaluate_conll(source: Path, system: System, encoding: str | None) -> OfficialEvaluation:
    gold_file = file_in(source, GOLD_FILES)
    gold = [relation for _, relation in read_token_relations(gold_file, encoding)]
    if not gold:
        raise InputError(f"{gold_file} has no relations. Give the gold file.")
    if isinstance(system, Path):
        found = [r for _, r in read_token_relations(file_in(system, [OUTPUT_FILE]), encoding)]
        names = system.name, fields(predictions=_hash([r.record() for r in found]))
    else:
        documents = read_parses(file_in(gold_file.parent, PARSES_FILES), encoding)
        model = system()
        found = list(conll_answers.answers_to(documents, model))
        names = model.name, model_fields(model)
    scores = list(conll_scores.scores_of(gold, found))
    valid, named = conll_scores.valid_senses(gold), {relation.document for relation in gold}
    in_gold = {relation.senses[0] for relation in gold}
    counts = {
        "Gold relations whose sense is not the task's, which `parser` leaves out": sum(
            r.senses[0] not in valid for r in gold
        ),
        "Answers whose sense is not the task's, which its validator refuses": sum(
            r.senses[0] not in valid for r in found
        ),
        "Answers with a sense that the gold never has, which the task's scorer counts as right "
        "wherever their arguments are wrong": sum(r.senses[0] not in in_gold for r in found),
        "Answers in documents that the gold lacks": sum(r.document not in named for r in found),
    }
    notes = [f"{what}: {count:,}." for what, count in counts.items() if count]
    if not any(score.figure.endswith("partial") for score in scores):
        notes.append("There are no partial figures, as too many relations lie on one another.")
    return _report("conll2016", source, [*map(astuple, gold)], names, scores, notes)


def _report(
    task: str,
    source: Path,
    gold: object,
    names: tuple[str, str],
    scores: Sequence[OfficialScore],
    notes: Sequence[str],
) -> OfficialEvaluation:
    system, its_fields = names
    parts = fields(corpus=_hash(gold), official=task), its_fields, fields(version=__version__)
    corpus = source.resolve().name
    return OfficialEvaluation(
        task, corpus, system, "|".join(parts), scores[0].value, tuple(scores), tuple(notes)
    )


def _hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]
