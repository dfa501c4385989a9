"""The files of the DISRPT and CoNLL 2016 shared tasks: answering them, and scoring answers."""

import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.text import normalise_language
from explicitate.evaluation.evaluations import OfficialEvaluation
from explicitate.io.corpora.annotation_files import file_in, find_file, first_lines
from explicitate.io.corpora.conll import GOLD_FILES, PARSES_FILES, is_system_output, read_parses
from explicitate.io.corpora.disrpt import disrpt_files, read_disrpt_file
from explicitate.io.files import AnyPath, user_path
from explicitate.io.outputs import SafeFile
from explicitate.io.results.exports.shared_tasks import OUTPUT_FILE
from explicitate.io.results.schema import json_line
from explicitate.models.base import Model

TASKS = ("disrpt", "conll2016")

_TAGGED = (".conllu", ".tok")


def is_task_job(source: AnyPath, output: AnyPath | None, format: str | None = None) -> bool:
    """Whether this asks for a shared task's file with answers, rather than a table or a parse."""
    path, wanted = user_path(source), Path(output or "").suffix.lower()
    if path.name.lower() in PARSES_FILES or (path.is_dir() and find_file(path, PARSES_FILES)):
        return format == "conll" or (not format and wanted in ("", ".json"))
    kind = path.suffix.lower()
    return not format and kind in (".rels", *_TAGGED) and wanted in ("", ".rels", *_TAGGED)


def predict_task(
    source: AnyPath,
    target: AnyPath | IO[bytes],
    load: Callable[[], Model],
    *,
    language: str | None = None,
    encoding: str | None = None,
    force: bool = False,
) -> Path | None:
    """Gives the path of the file that it wrote. `load` is called once the input has been read."""
    from explicitate.evaluation.conll_task import answer_conll
    from explicitate.evaluation.disrpt_task import answer_disrpt, check_has_text

    path, language = user_path(source), language and normalise_language(language)
    lines: Iterable[str]
    if path.is_dir() or path.suffix.lower() == ".json":
        parses = file_in(path, PARSES_FILES)
        if isinstance(target, str | os.PathLike) and not Path(target).suffix:
            target = Path(target, OUTPUT_FILE)
        inputs = [parses, *(parses.with_name(name) for name in GOLD_FILES)]
        place = _place(target, ".json", inputs, force)
        answers = answer_conll(read_parses(parses, encoding, language), load())
        lines = (json_line(relation.record()) for relation in answers)
    else:
        file = read_disrpt_file(disrpt_files(path, "all")[0], encoding)
        place = _place(target, path.suffix.lower(), [path], force)
        check_has_text(file)
        file = replace(file, language=language or file.language)
        lines = file.lines(answer_disrpt(file, load()))
    with place.open() if isinstance(place, SafeFile) else nullcontext(place) as stream:
        stream.writelines(f"{line}\n".encode(errors="replace") for line in lines)
        stream.flush()
    return place.path if isinstance(place, SafeFile) else None


def _place(
    target: AnyPath | IO[bytes], suffix: str, inputs: list[Path], force: bool
) -> SafeFile | IO[bytes]:
    if not isinstance(target, str | os.PathLike):
        return target
    if Path(target).suffix.lower() != suffix:
        raise InputError(f"The answers are a {suffix} file, and {target} is not. Rename it.")
    return SafeFile(target, inputs=inputs, force=force)


def implied_task(corpus: object, predictions: object) -> str | None:
    """The task of files that can be scored in no other way."""
    if isinstance(corpus, str | os.PathLike) and Path(corpus).suffix.lower() in _TAGGED:
        return "disrpt"
    if isinstance(predictions, str | os.PathLike) and user_path(predictions).is_file():
        line = first_lines(user_path(predictions))[0]
        return "conll2016" if is_system_output(line) and '"ID"' not in line else None
    return None


def evaluate_task(
    task: str,
    corpus: object,
    predictions: object,
    load: Callable[[], Model],
    split: str | None,
    encoding: str | None,
) -> OfficialEvaluation:
    from explicitate.evaluation.conll_task import evaluate_conll
    from explicitate.evaluation.disrpt_task import evaluate_disrpt

    if str(task).lower() not in TASKS:
        raise InputError(f"{option('official', task)} is neither {' nor '.join(TASKS)}.")
    answers = None if predictions is None else _path(predictions)
    if task.lower() == "disrpt":
        return evaluate_disrpt(_path(corpus), answers, load, split, encoding)
    if split:
        raise InputError(
            f"CoNLL has a folder for each split. Give that, without {option('split')}."
        )
    return evaluate_conll(_path(corpus), answers, load, encoding)


def _path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{option('official')} scores the task's own files. Give their paths.")
    return user_path(given)
