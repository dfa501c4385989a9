"""The files of the CoNLL 2015 and 2016 shared tasks: gold relations, a system's, and the parses."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from explicitate.core import labels
from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Relation
from explicitate.core.spans import Spans, starts_before, text_of
from explicitate.core.text import Span
from explicitate.io.corpora.annotation_files import (
    aligned,
    check_within,
    find_file,
    find_inside,
    first_lines,
    numbered_lines,
    read_text,
)
from explicitate.io.corpora.corpus import Collector, Corpus, located
from explicitate.io.corpora.splits import split_in_name
from explicitate.io.corpora.tokenised import (
    PlainSentence,
    Tokenised,
    as_document,
    detokenise,
    plain_sentence,
)
from explicitate.io.files import entries
from explicitate.io.results.exports.shared_tasks import CONLL_PARTS, ORIGINAL_SENSES, TokenRelation

GOLD_FILES = ("relations.json", "pdtb-data.json")
PARSES_FILES = ("parses.json", "pdtb-parses.json")
#: What JSON of another shape raises.
_MALFORMED = (LookupError, ValueError, TypeError, AttributeError, RecursionError, OverflowError)

_ESCAPES = {
    **{"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"},
    **{"``": '"', "''": '"', "`": "'"},
}
_Read = TypeVar("_Read")


def is_system_output(line: str) -> bool:
    return line.lstrip().startswith("{") and '"TokenList"' in line and '"RawText"' not in line


def read_token_relations(file: Path, encoding: str | None) -> list[TokenRelation]:
    """The relations of a gold file or of a system's."""
    return list(_read_lines(file, encoding, _token_relation).values())


def _read_lines(file: Path, encoding: str | None, read: Callable[[Any], _Read]) -> dict[int, _Read]:
    """What `read` makes of each line's JSON, by the line's number."""
    found = {}
    for number, line in numbered_lines(file, encoding):
        with located(file, number):
            try:
                found[number] = read(json.loads(line))
            except InputError:
                raise
            except _MALFORMED as error:
                raise InputError(
                    f"this is not a CoNLL relation ({_fault_of(error)}). Each line is a JSON "
                    "object with DocID, Type, Sense, Arg1, Arg2 and Connective, as in the task."
                ) from None
    return found


def _token_relation(record: Any) -> TokenRelation:
    arg1, arg2, connective = (_tokens(record[name]) for name in CONLL_PARTS)
    first, *others = _senses(record["Sense"])
    words = record["Connective"].get("RawText", "").lower()
    document, kind = str(record["DocID"]), record["Type"].strip()
    return TokenRelation(document, kind, (first, *others), arg1, arg2, connective, words)


def _tokens(part: Any) -> tuple[int, ...]:
    return tuple(int(token[2] if isinstance(token, list) else token) for token in part["TokenList"])


def _senses(given: Any) -> tuple[str, ...]:
    return tuple(sense.strip() for sense in ([given] if isinstance(given, str) else given))


def _fault_of(error: Exception) -> str:
    return f"the key {error} is missing" if isinstance(error, KeyError) else f"{error!s:.200}"


def read_parses(file: Path, encoding: str | None, language: str | None = None) -> list[Tokenised]:
    """The documents, in the task's own sentences. Only their paragraphs come from `raw`."""
    text = read_text(file, encoding).removeprefix("\ufeff")
    try:
        documents = {
            name: [[*map(_word, s["words"])] for s in parse["sentences"] if s["words"]]
            for name, parse in json.loads(text).items()
        }
    except _MALFORMED as error:
        raise InputError(
            f"{file} is not the task's parses ({_fault_of(error)}). It needs, for each document, "
            "`sentences` with their `words` and the words' offsets."
        ) from None
    found = []
    for name, sentences in documents.items():
        raw_file = find_inside(file.parent, "raw", Path(name).name or "_")
        raw = read_text(raw_file, encoding) if raw_file and raw_file.is_file() else ""
        spoken = language or ("en" if name.startswith("wsj_") else None)
        breaks = [re.search(r"\n\s*\n", raw[a[-1][2] : b[0][1]]) for a, b in pairwise(sentences)]
        plain = [
            replace(_sentence(words, spoken), opens_paragraph=bool(opens))
            for words, opens in zip(sentences, [None, *breaks])
        ]
        found.append(as_document(name, plain, spoken))
    return found


def _word(given: Any) -> tuple[str, int, int]:
    word, facts = given
    plain = _ESCAPES.get(word, word).replace("\\/", "/").replace("\\*", "*")
    return plain, int(facts["CharacterOffsetBegin"]), int(facts["CharacterOffsetEnd"])


def _sentence(words: Sequence[tuple[str, int, int]], language: str | None) -> PlainSentence:
    spaces = (" " * (after[1] > before[2]) for before, after in pairwise(words))
    original = "".join(space + word for space, (word, _, _) in zip(["", *spaces], words))
    return plain_sentence([word for word, _, _ in words], language, original)


def read_conll(name: str, files: Sequence[Path], encoding: str | None) -> Corpus:
    collector = Collector()
    for file in files:
        if is_system_output(first_lines(file)[0]):
            parses = _parses_beside(file, encoding)
            written = _read_lines(file, encoding, partial(_systems_relation, parses))
            texts = {name: each.document.text for name, each in parses.items()}
        else:
            written = _read_lines(file, encoding, _gold_relation)
            texts = _raw_texts(file, written.values(), encoding)
        pdtb = labels.mostly_pdtb(r.sense for r in written.values() if r.sense)
        split = split_in_name(file.absolute().parent.name)
        for number, r in written.items():
            with located(file, number):
                if r.document in texts:
                    check_within(texts[r.document], r.arg1_spans + r.arg2_spans)
                kind, senses = labels.type_and_senses(r.type, r.senses, pdtb=pdtb)
            known_as = r.id or f"{r.document}:{number}"
            collector.add(replace(r, id=known_as, type=kind, senses=senses, split=split))
        collector.texts.update(texts)
    return collector.corpus(name, "conll")


def _gold_relation(record: Any) -> Relation:
    document = str(record["DocID"])
    language = "zh" if "Punctuation" in record else "en" if "wsj_" in document.lower() else None
    first, second = (record[name]["RawText"].strip() for name in ("Arg1", "Arg2"))
    if language == "zh":
        first, second = detokenise(first, language), detokenise(second, language)
    arg1, arg2, connective = (_spans(record[name]) for name in CONLL_PARTS)
    return Relation(
        first,
        second,
        labels.relation_type(record["Type"]),
        _senses(record.get(ORIGINAL_SENSES) or record["Sense"]),
        labels.connectives(record["Connective"]["RawText"]),
        id=str(record["ID"]),
        document=document,
        language=language,
        arg1_spans=arg1,
        arg2_spans=arg2,
        connective_spans=connective,
        arg2_first=starts_before(arg2, arg1),
    )


def _systems_relation(parses: Mapping[str, Tokenised], record: Any) -> Relation:
    """It has only token numbers. The parses give it the text and offsets of a gold one."""
    whole = parses[str(record["DocID"])]
    for name in CONLL_PARTS:
        spans = whole.spans_of(_tokens(record[name]))
        record[name] = {"RawText": text_of(whole.document.text, spans), "CharacterSpanList": spans}
    return _gold_relation(record | {"ID": ""})


def _parses_beside(file: Path, encoding: str | None) -> dict[str, Tokenised]:
    """Those of the documents that a system's output names."""
    missing = {relation.document for relation in read_token_relations(file, encoding)}
    documents: dict[str, Tokenised] = {}
    for folder in [file.parent, *filter(Path.is_dir, entries(file.parent))]:
        if missing and (parses := find_file(folder, PARSES_FILES)):
            found = (d for d in read_parses(parses, encoding) if d.document.id in missing)
            documents |= {each.document.id: each for each in found}
            missing -= documents.keys()
    if missing:
        raise InputError(
            f"{file} is a CoNLL system's output, which holds no text, and no parses.json beside "
            f"it has the document {min(missing):.80}. Put the task's there. To score the output, "
            f"give it as {option('predictions')}, with the task's folder as the corpus."
        )
    return documents


def _spans(part: Any) -> Spans:
    spans = tuple(sorted((int(start), int(end)) for start, end in part["CharacterSpanList"]))
    if not all(0 <= start <= end for start, end in spans):
        raise ValueError(f"the spans {part['CharacterSpanList']} run backwards")
    return spans


def _raw_texts(file: Path, relations: Iterable[Relation], encoding: str | None) -> dict[str, str]:
    """The texts in `raw`, which is optional, since the relations hold their arguments."""
    spans: dict[str, list[Span]] = defaultdict(list)
    for relation in relations:
        spans[relation.document] += relation.arg1_spans + relation.arg2_spans
    folder = find_inside(file.parent, "raw")
    raws = {raw.name.lower(): raw for raw in entries(folder)} if folder and folder.is_dir() else {}
    return {
        document: aligned(read_text(raw, encoding), tuple(spans[document]))
        for document in spans
        if (raw := raws.get(document.lower()))
    }
