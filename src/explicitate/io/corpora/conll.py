"""The relations of the CoNLL-2015 and CoNLL-2016 shared tasks: the gold, or a system's."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from explicitate.core import labels
from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Relation
from explicitate.core.spans import Spans, starts_before, text_of
from explicitate.core.text import Span
from explicitate.io.corpora.collector import Collector, located
from explicitate.io.corpora.conll_task import (
    MALFORMED,
    PARSES_FILES,
    TokenRelation,
    fault_of,
    find_file,
    is_system_output,
    read_parses,
    read_token_relations,
)
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.detokenise import detokenise
from explicitate.io.corpora.spans import aligned, check_within
from explicitate.io.corpora.splits import split_in_name
from explicitate.io.corpora.text_files import entries, find_inside, numbered_lines, read_text
from explicitate.io.corpora.tokenised import Tokenised

GOLD_FILES = ("relations.json", "pdtb-data.json")
#: Our export's key for the senses that the task's fifteen stand for.
ORIGINAL_SENSES = "OriginalSense"


def read_conll(name: str, files: Sequence[Path], encoding: str | None) -> Corpus:
    collector = Collector()
    for file in files:
        lines = list(numbered_lines(file, encoding))
        if lines and is_system_output(lines[0][1]):
            written, texts = _of_a_system(file, encoding)
        else:
            written = []
            for number, line in lines:
                with located(file, number):
                    written.append((number, _as_written(line)))
            texts = _raw_texts(file, [relation for _, relation in written], encoding)
        pdtb = labels.mostly_pdtb(r.sense for _, r in written if r.sense)
        split = split_in_name(file.absolute().parent.name)
        for number, r in written:
            with located(file, number):
                if r.document in texts:
                    check_within(texts[r.document], r.arg1_spans + r.arg2_spans)
                kind, senses = labels.type_and_senses(r.type, r.senses, pdtb=pdtb)
            collector.add(replace(r, type=kind, senses=senses, split=split))
        collector.texts.update(texts)
    return collector.corpus(name, "conll")


def _as_written(line: str) -> Relation:
    try:
        record = json.loads(line)
        document = str(record["DocID"])
        language = "zh" if "Punctuation" in record else "en" if "wsj_" in document.lower() else None
        first, second = (record[name]["RawText"].strip() for name in ("Arg1", "Arg2"))
        if language == "zh":
            first, second = detokenise(first, language), detokenise(second, language)
        arg1, arg2, connective = (_spans(record[name]) for name in ("Arg1", "Arg2", "Connective"))
        senses = record.get(ORIGINAL_SENSES) or record["Sense"]
        return Relation(
            first,
            second,
            labels.relation_type(record["Type"]),
            tuple(sense.strip() for sense in ([senses] if isinstance(senses, str) else senses)),
            labels.connectives(record["Connective"]["RawText"]),
            id=str(record["ID"]),
            document=document,
            language=language,
            arg1_spans=arg1,
            arg2_spans=arg2,
            connective_spans=connective,
            arg2_first=starts_before(arg2, arg1),
        )
    except InputError:
        raise
    except MALFORMED as error:
        raise InputError(
            f"this is not a gold CoNLL relation ({fault_of(error)}). Give relations.json or "
            "pdtb-data.json, which hold one JSON object a line."
        ) from None


def _of_a_system(
    file: Path, encoding: str | None
) -> tuple[list[tuple[int, Relation]], dict[str, str]]:
    """A system's output has only token numbers, so its text comes from the task's parses."""
    folders = [file.parent, *(entry for entry in entries(file.parent) if entry.is_dir())]
    relations = list(read_token_relations(file, encoding))
    missing = {r.document for _, r in relations}
    documents: dict[str, Tokenised] = {}
    for folder in folders:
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
    placed = []
    for number, relation in relations:
        with located(file, number):
            placed.append((number, _placed(relation, documents[relation.document], number)))
    return placed, {name: each.document.text for name, each in documents.items()}


def _placed(relation: TokenRelation, tokenised: Tokenised, line: int) -> Relation:
    parts = relation.arg1, relation.arg2, relation.connective
    arg1, arg2, connective = map(tokenised.spans_of, parts)
    text = tokenised.document.text
    return Relation(
        text_of(text, arg1),
        text_of(text, arg2),
        labels.relation_type(relation.type),
        relation.senses,
        labels.connectives(text_of(text, connective)),
        id=f"{relation.document}:{line}",
        document=relation.document,
        language=tokenised.document.language,
        arg1_spans=arg1,
        arg2_spans=arg2,
        connective_spans=connective,
        arg2_first=starts_before(arg2, arg1),
    )


def _spans(part: Any) -> Spans:
    spans = tuple(sorted((int(start), int(end)) for start, end in part["CharacterSpanList"]))
    if not all(0 <= start <= end for start, end in spans):
        raise ValueError(f"the spans {part['CharacterSpanList']} run backwards")
    return spans


def _raw_texts(file: Path, relations: list[Relation], encoding: str | None) -> dict[str, str]:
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
