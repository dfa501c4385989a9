"""Which format a path holds, and which of its files are annotations."""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from explicitate.core.errors import InputError
from explicitate.core.labels import TYPES
from explicitate.io.corpora import biodrb, conll, discogem, disrpt, pcc, pdtb2
from explicitate.io.corpora.annotator import ANNOTATION_FOLDERS
from explicitate.io.corpora.conll_task import is_system_output
from explicitate.io.corpora.text_files import entries
from explicitate.io.tables.delimited import find_separator

_PIPE_FORMATS = ("annotator", "biodrb", "pdtb2")
_PIPE_LINE = re.compile(rf"(?:{'|'.join(TYPES)})\|", re.IGNORECASE)
_NATIVE_LINE = re.compile(rf"_{{56}}|____(?:{'|'.join(TYPES)})____")
_NOT_ANNOTATIONS = re.compile(r"(readme|licen[cs]e).*|.*\.(xml|md|cfg|pdf|zip)", re.IGNORECASE)
_RAW_FOLDER = re.compile(r"(.*[ _-]|genia)?raw|comments?", re.IGNORECASE)
_HEADERS = [
    ("disrpt", disrpt.COLUMNS),
    ("pdtb2-csv", tuple(pdtb2.COLUMNS)),
    ("pcc", pcc.COLUMNS),
    *(("discogem", layout) for layout in discogem.LAYOUTS),
]


def find_files(path: Path, corpus_format: str | None) -> tuple[str, list[Path]]:
    """The format, unless it is given, and its files in a fixed order."""
    if not path.is_dir():
        # A pipe can be read only once, so it is not looked into.
        line = first_line(path) if path.is_file() else ""
        _refuse_native([path], line)
        found_format = "conll" if is_system_output(line) else _format_of(path, line)
        return corpus_format or found_format or "table", [path]
    first_lines = {file: first_line(file) for file in walk(path)}
    found = defaultdict(list)
    for file, line in first_lines.items():
        if file_format := _format_of(file, line):
            found[file_format].append(file)
    # One damaged first line must be reported as such, not taken for another corpus or skipped.
    dialects = Counter({name: len(found.pop(name)) for name in _PIPE_FORMATS if name in found})
    piped = [file for file, line in first_lines.items() if _is_piped(file, line, path)]
    if corpus_format in _PIPE_FORMATS:
        found[corpus_format] = piped
    elif dialects:
        found[dialects.most_common(1)[0][0]] = piped
    if corpus_format is None and len(found) > 1:
        raise InputError(
            f"{path} holds corpora of several formats ({', '.join(sorted(found))}). "
            "Give the folder or file of one."
        )
    corpus_format = corpus_format or next(iter(found), None)
    if corpus_format is None or not found[corpus_format]:
        _refuse_native(first_lines)
        raise InputError(
            f"{path} holds no corpus in {corpus_format or 'a known'} format. Give the folder "
            "that holds the annotations and their raw texts, or the file of a labelled table."
        )
    files = found[corpus_format]
    if corpus_format == "discogem" and len(files) > 1:
        raise InputError(
            f"{path} holds DiscoGeM in {len(files)} forms: {', '.join(map(str, files))}. "
            "Give one file. The wide ones have the label distributions."
        )
    return corpus_format, files


def _refuse_native(files: Iterable[Path], line: str = "") -> None:
    for file in files:
        if file.suffix.lower() == ".pdtb" or _NATIVE_LINE.fullmatch(line):
            raise InputError(
                f"{file} is in the native format of PDTB 2, which is not read. Convert the corpus "
                "with the PDTB's own script, as in `perl convert.pl data/pdtb pipes`, and give "
                "the folder of .pipe files. A pdtb2.csv is read too."
            )


def walk(folder: Path) -> Iterator[Path]:
    for entry in entries(folder):
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not _RAW_FOLDER.fullmatch(entry.name):
            yield from walk(entry)


def first_line(file: Path) -> str:
    with file.open("rb") as stream:
        start = stream.read(1 << 14)
    wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = start.decode("utf-16" if wide else "utf-8-sig", "replace")
    return re.split("[\r\n]", text.lstrip(), maxsplit=1)[0]


def _format_of(file: Path, line: str) -> str | None:
    name = file.name.lower()
    if _PIPE_LINE.match(line):
        fields = line.count("|") + 1
        if fields >= pdtb2.FIELD_COUNTS.start or re.fullmatch(r"wsj_.*\.pipe", name):
            return "pdtb2"
        return "biodrb" if fields in biodrb.FIELD_COUNTS else "annotator"
    if name == "relations-no-senses.json":
        return None
    if name in conll.GOLD_FILES or (line.startswith("{") and '"RawText"' in line):
        return "conll"
    if name.endswith(".rels"):
        return "disrpt"
    headings = {
        heading.strip().lower() for heading in find_separator(lambda: [line], ())[1].headings
    }
    return next((found for found, columns in _HEADERS if headings >= set(columns)), None)


def _is_piped(file: Path, line: str, root: Path) -> bool:
    if _PIPE_LINE.match(line) or file.suffix.lower() == ".pipe":
        return True
    folders = (root.absolute().name, *file.relative_to(root).parts[:-1])
    among_annotations = any(folder.lower() in ANNOTATION_FOLDERS for folder in folders)
    return among_annotations and not _NOT_ANNOTATIONS.fullmatch(file.name)
