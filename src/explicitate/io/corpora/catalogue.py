"""The open corpora: who made them, their licences, and where they are fetched from and kept."""

import os
from dataclasses import dataclass
from pathlib import Path

from explicitate.core.errors import InputError
from explicitate.io.corpora.text_files import find_inside
from explicitate.io.files import cache_directory, user_path


@dataclass(frozen=True)
class OpenCorpus:
    name: str
    credit: str
    licence: str
    repository: str
    commit: str
    #: Where in the repository the corpus is.
    inside: str = ""

    @property
    def folder(self) -> Path:
        return cache_directory("corpora") / f"{self.name}-{self.commit[:12]}"


OPEN_CORPORA = {
    corpus.name: corpus
    for corpus in (
        OpenCorpus(
            "biodrb",
            "Biomedical Discourse Relation Bank (Prasad et al. 2011), from a third party's copy",
            "not stated",
            "idanovinda/discourse-explicit-evaluation",
            "4beeb95a7eea154ba0b297ff697afbbdd750658d",
            "data/BioDRB",
        ),
        OpenCorpus(
            "discogem",
            "DiscoGeM 1.0 (Scholman et al. 2022), its Europarl and Wikipedia items",
            "not stated",
            "merelscholman/DiscoGeM",
            "db270318bc708e6e1dc22c129edea207e9bbce27",
            "DiscoGeM_corpus/DiscoGeMcorpus_annotations_nonwide.csv",
        ),
        OpenCorpus(
            "gdtb",
            "GDTB (Liu et al. 2024), on the GUM corpus (Zeldes 2017)",
            "annotations CC BY 4.0; texts by genre, several non-commercial",
            "amir-zeldes/gum",
            "72ce5ac14978a324c2fd18d49484e65292cbe316",
            "rst/gdtb/pdtb",
        ),
        OpenCorpus(
            "pcc",
            "Potsdam Commentary Corpus 2.2 (Bourgonje and Stede 2020)",
            "CC BY-NC-SA 4.0",
            "PeterBourgonje/pcc2.2",
            "8fdbe67ead5d33886f913f2416ba3f56ed6069e5",
        ),
        OpenCorpus(
            "ted-cdb",
            "TED-CDB (Long, Webber and Xiong 2020)",
            "not stated",
            "wanqiulong0923/TED-CDB",
            "1684a0a01028a94ef7e962bb98ea6a68c9f03b03",
            "TED_CDB_Data",
        ),
        OpenCorpus(
            "ted-mdb",
            "TED Multilingual Discourse Bank (Zeyrek et al. 2018)",
            "CC BY 4.0",
            "MurathanKurfali/Ted-MDB-Annotations",
            "b2300f41c6a6eaa7d679a7e331a9e749ca7de9d7",
        ),
    )
}


def locate(given: str | os.PathLike[str]) -> Path:
    """The path if it exists, or else the download that it names, such as `ted-mdb/Turkish`.

    Of a clone of an open corpus's repository, it is the part that holds the corpus.
    """
    if not os.fspath(given):
        raise InputError("The path of the corpus is empty. Give a file, a folder or a name.")
    source = user_path(given)
    if source.exists() or source == Path("-"):
        places = (source / corpus.inside for corpus in OPEN_CORPORA.values() if corpus.inside)
        return next(filter(Path.exists, places), source)
    name, *inside = source.parts
    corpus = OPEN_CORPORA.get(name.lower())
    if corpus and not corpus.folder.is_dir():
        raise InputError(f"{name} is not downloaded. Run: explicitate download {corpus.name}")
    if corpus and (path := find_inside(corpus.folder, *inside)):
        return path
    raise InputError(
        f"There is no file or folder '{source}'. Give the path of a corpus, or the name of one "
        f"that `explicitate download` has fetched: {', '.join(OPEN_CORPORA)}."
    )
