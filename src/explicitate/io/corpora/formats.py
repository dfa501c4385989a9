"""Which format a path holds, and reading a corpus of any format."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from explicitate.core.errors import InputError
from explicitate.core.labels import TYPES, mostly_pdtb
from explicitate.core.messages import notify
from explicitate.core.senses import canonical
from explicitate.io.corpora import annotator, conll, discogem, disrpt, pcc, pdtb2
from explicitate.io.corpora.annotation_files import first_lines, walk
from explicitate.io.corpora.catalogue import OPEN_CORPORA, locate
from explicitate.io.corpora.corpus import MASKED, Corpus
from explicitate.io.corpora.in_memory import corpus_of
from explicitate.io.corpora.labelled_table import corpus_in, read_pairs
from explicitate.io.corpora.reconciling import reconciled
from explicitate.io.corpora.splits import default_scheme, with_scheme
from explicitate.io.documents.listed import first_record
from explicitate.io.documents.reading import read_documents
from explicitate.io.results.columns import ROLES
from explicitate.io.results.pairs import open_pairs
from explicitate.io.results.schema import is_result
from explicitate.io.tables.table import HEADER_ROWS

#: A corpus, its path or downloaded name, a data frame, or a list of rows, relations or documents.
CorpusSource = Any

_READERS = {
    "annotator": annotator.read_annotator,
    "biodrb": annotator.read_biodrb,
    "conll": conll.read_conll,
    "discogem": discogem.read_discogem,
    "disrpt": disrpt.read_disrpt,
    "pcc": pcc.read_pcc,
    "pdtb2": pdtb2.read_pipes,
    "pdtb2-csv": pdtb2.read_csv,
}
FORMATS = (*_READERS, "table")

_PIPE_FORMATS = ("annotator", "biodrb", "pdtb2")
_PIPE_LINE = re.compile(rf"(?:{'|'.join(TYPES)})\|", re.IGNORECASE)
_NATIVE_LINE = re.compile(rf"_{{56}}|____(?:{'|'.join(TYPES)})____")
_NOT_ANNOTATIONS = re.compile(r"(readme|licen[cs]e).*|.*\.(xml|md|cfg|pdf|zip)", re.IGNORECASE)
_HEADERS = [
    ("disrpt", disrpt.COLUMNS),
    ("pdtb2-csv", tuple(pdtb2.COLUMNS)),
    ("pcc", pcc.COLUMNS),
    *(("discogem", layout) for layout in discogem.LAYOUTS),
]


def read_corpus(
    source: CorpusSource,
    *,
    corpus_format: str | None = None,
    split_scheme: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    accept_predictions: bool = False,
) -> Corpus:
    """Read a corpus's file or folder, a labelled table or result, or a downloaded corpus by name.

    `source` may also be a data frame, or a list of dictionaries, of `(arg1, arg2, sense)`, of
    relations or of documents. `columns` gives a table's other headings, as in
    `{"arg1": "first", "label": "gold"}`. With `accept_predictions`, a prediction that nobody has
    corrected counts as a label.
    """
    columns = columns or {}
    if unknown := sorted(columns.keys() - set(ROLES)):
        raise InputError(f"There is no column '{unknown[0]}' to name. Name {', '.join(ROLES)}.")
    if isinstance(source, Corpus):
        return with_scheme(source, split_scheme) if split_scheme else source
    if not isinstance(source, str | os.PathLike):
        corpus, source = corpus_of(source, columns, accept_predictions), "The data"
    else:
        path = locate(source)
        corpus_format, files = find_files(path, corpus_format and corpus_format.lower())
        if corpus_format != "table":
            corpus = _READERS[corpus_format](path.resolve().name, files, encoding)
            _remark_on_own_labels(corpus)
        elif is_result(first_record(path)):
            corpus = corpus_of(read_documents(path, encoding=encoding), columns, accept_predictions)
        else:
            with open_pairs(path, columns, sheet=sheet, encoding=encoding) as table:
                corpus = corpus_in(table, columns, accept_predictions)
        if corpus_format == "table":
            corpus = replace(corpus, name=path.name, _file=path.resolve())
    if not corpus.relations:
        raise _nothing_to_use(source, corpus.dropped)
    if corpus.name in OPEN_CORPORA:
        corpus = replace(corpus, licence=OPEN_CORPORA[corpus.name].licence)
    scheme = split_scheme or default_scheme(corpus)
    return with_scheme(corpus, scheme) if scheme else corpus


def read_together(sources: Iterable[CorpusSource], **how: Any) -> list[Corpus]:
    """Corpora to learn from: each once, and a pair that several tables hold once at most.

    Conflicting labels and unused rows are reported as notices. `how` is as in `read_corpus`.
    """
    distinct = {s if isinstance(s, str | os.PathLike) else id(s): s for s in sources}
    corpora = reconciled([read_corpus(source, **how) for source in distinct.values()])
    for corpus in corpora:
        for reason, count in corpus.dropped.items():
            notify(f"Not used from {corpus.name}, {reason}: {count:,}.")
    return [corpus for corpus in corpora if corpus.relations] or corpora


def read_for_text(source: str | os.PathLike[str]) -> Corpus:
    """As `read_corpus`, where the labels will not be used, so a table needs none."""
    path = locate(source)
    return read_pairs(path) if find_files(path, None)[0] == "table" else read_corpus(path)


def _remark_on_own_labels(corpus: Corpus) -> None:
    senses = Counter(sense for relation in corpus.relations for sense in relation.senses)
    own = [(sense, count) for sense, count in senses.most_common() if not canonical(sense)]
    if own and mostly_pdtb(senses.elements()):
        listed = ", ".join(f"{sense:.60} ({count:,})" for sense, count in own[:10])
        notify(
            f"{corpus.name} has labels that the PDTB lacks, which are kept as they are: "
            f"{listed}{', and more' if own[10:] else ''}."
        )


def _nothing_to_use(source: object, dropped: Mapping[str, int]) -> InputError:
    if 2 * dropped.get(MASKED, 0) > sum(dropped.values()):
        return InputError(
            f"{source} is masked: the text of its {dropped[MASKED]:,} relations is underscores, "
            "because it needs a licence. Restore the text from a licensed copy first."
        )
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
    return InputError(
        f"{source} holds no relation that can be used{f' ({reasons})' if reasons else ''}. "
        "Each needs two arguments and a label."
    )


def find_files(path: Path, corpus_format: str | None) -> tuple[str, list[Path]]:
    """The format, unless it is given, and its files in a fixed order."""
    if corpus_format not in (None, *FORMATS):
        raise InputError(f"There is no corpus format '{corpus_format}'. Use {', '.join(FORMATS)}.")
    if not path.is_dir():
        # A pipe can be read only once, so it is not looked into.
        lines = first_lines(path) if path.is_file() else [""]
        _refuse_native([path], lines[0])
        found_format = "conll" if conll.is_system_output(lines[0]) else _format_of(path, lines)
        return corpus_format or found_format or "table", [path]
    found, piped, every = defaultdict(list), [], list(walk(path))
    for file in every:
        lines = first_lines(file)
        if file_format := _format_of(file, lines):
            found[file_format].append(file)
        if _is_piped(file, lines[0], path):
            piped.append(file)
    # One damaged first line must be reported as such, not taken for another corpus or skipped.
    dialects = Counter({name: len(found.pop(name)) for name in _PIPE_FORMATS if name in found})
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
        _refuse_native(every)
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


def _format_of(file: Path, lines: Sequence[str]) -> str | None:
    name, line = file.name.lower(), lines[0]
    if _PIPE_LINE.match(line):
        fields = line.count("|") + 1
        if fields >= pdtb2.FIELD_COUNTS.start or re.fullmatch(r"wsj_.*\.pipe", name):
            return "pdtb2"
        return "biodrb" if fields in annotator.BIODRB_FIELDS else "annotator"
    if name == "relations-no-senses.json":
        return None
    if name in conll.GOLD_FILES or (line.startswith("{") and '"RawText"' in line):
        return "conll"
    if name.endswith(".rels"):
        return "disrpt"
    for line in lines[:HEADER_ROWS]:  # A title may stand above the header.
        headings = {cell.strip(' "') for cell in re.split("[,;|\t]", line.lower())}
        for found, columns in _HEADERS:
            if headings.issuperset(columns):
                return found
    return None


def _is_piped(file: Path, line: str, root: Path) -> bool:
    if _PIPE_LINE.match(line) or file.suffix.lower() == ".pipe":
        return True
    folders = (root.absolute().name, *file.relative_to(root).parts[:-1])
    among_annotations = any(folder.lower() in annotator.ANNOTATION_FOLDERS for folder in folders)
    return among_annotations and not _NOT_ANNOTATIONS.fullmatch(file.name)
