"""Build the DISRPT files of TED-MDB on which docs/shared-tasks.md reports.

python benchmarks/shared_tasks.py RELS_FOLDER TED_MDB_FOLDER OUTPUT_FOLDER

The relations are the task's own test rows, with the labels of 2025 where a file is older. The
connectives are a stand-in: TED-MDB's own, in the task's test talks, on our tokens. As in the task,
they include AltLex and the question words of Hypophora.
"""

import sys
from pathlib import Path

from explicitate import read_corpus
from explicitate.core.labels import pdtb_sense
from explicitate.core.senses import DISRPT
from explicitate.core.text import TOKEN
from explicitate.evaluation.parser_scoring import gold_documents
from explicitate.io.corpora.disrpt import read_rels
from explicitate.io.corpora.tokenised import Tokenised

TEST_TALKS = ("1976", "1978", "2009", "2150")
LANGUAGES = {"en": "eng", "pt": "por", "tr": "tur"}


def label_of_2025(label):
    if label in DISRPT.labels:
        return label
    return DISRPT.label_of(pdtb_sense(label) or label.title())


def tagged_lines(document):
    whole = Tokenised(document, [token.span() for token in TOKEN.finditer(document.text)])
    tags = {
        word: "Conn=I-conn" if place else "Conn=B-conn"
        for relation in document.relations
        for span in relation.connective_spans
        for place, word in enumerate(whole.touched_by([span]))
    }
    yield f"# newdoc_id = {document.id}"
    for word, (start, end) in enumerate(whole.tokens):
        cells = str(word + 1), document.text[start:end], *"_" * 7, tags.get(word, "Conn=O")
        yield "\t".join(cells)
    yield ""


def main(rels_folder, ted_mdb, output):
    output.mkdir(parents=True, exist_ok=True)
    documents = gold_documents(read_corpus(ted_mdb))
    for language, code in LANGUAGES.items():
        rels = read_rels(min(rels_folder.rglob(f"{code}.pdtb.tedm_test*.rels")), None)
        talks = [d for d in documents if d.language == language and d.id[5:9] in TEST_TALKS]
        files = {
            "rels": rels.lines([*map(label_of_2025, rels.labels)]),
            "tok": (line for talk in talks for line in tagged_lines(talk)),
        }
        for suffix, lines in files.items():
            file = output / f"{code}.pdtb.tedm_test.{suffix}"
            file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
