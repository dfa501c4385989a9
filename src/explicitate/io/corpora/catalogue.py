"""The open corpora: who made them, their licences, and fetching them at a pinned commit.

`checksums/NAME.txt` lists the files, each as its SHA-256 and its URL path in the repository.
"""

import csv
import hashlib
import io
import os
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from urllib.parse import unquote

from explicitate.core.errors import ExplicitateError, InputError
from explicitate.core.messages import task
from explicitate.io.corpora.annotation_files import find_inside
from explicitate.io.files import atomic_file, cache_directory, sha256_of, user_path

SERVER = "https://raw.githubusercontent.com"
CHECKSUMS = Path(__file__).parent / "checksums"
_MOST_BYTES = 50_000_000
_BUSY = (429, 500, 502, 503, 504)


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


def download(corpus: OpenCorpus) -> Path:
    """The corpus's folder, which appears only when whole. No sound file is fetched twice."""
    from filelock import FileLock

    listed = (CHECKSUMS / f"{corpus.name}.txt").read_text("ascii").splitlines()
    checksums = {path: checksum for checksum, path in map(str.split, listed)}
    with FileLock(f"{corpus.folder}.lock"):
        folder = corpus.folder if corpus.folder.is_dir() else Path(f"{corpus.folder}.unfinished")
        # Two names in TED-CDB end in spaces, which Windows does not allow.
        places = {path: folder / unquote(path).strip() for path in checksums}
        due = [p for p, f in places.items() if not f.is_file() or sha256_of(f) != checksums[p]]
        # Unlike an executor's threads, these do not hold up Ctrl+C while they wait to try again.
        with task(f"Downloading {corpus.name}", len(due)) as advance, ThreadPool(8) as pool:
            for path, content in zip(
                due, pool.imap(lambda p: _fetch(corpus, p, checksums[p]), due)
            ):
                with atomic_file(places[path]) as partial:
                    partial.write_bytes(content)
                advance(1)
        folder.rename(corpus.folder)
    return corpus.folder


def _fetch(corpus: OpenCorpus, path: str, checksum: str) -> bytes:
    from requests import Session
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry
    from urllib3.exceptions import HTTPError

    url = f"{SERVER}/{corpus.repository}/{corpus.commit}/{path}"
    retry = Retry(5, connect=1, status_forcelist=_BUSY, backoff_factor=1, retry_after_max=300)
    try:
        with Session() as session:
            session.mount(SERVER, HTTPAdapter(max_retries=retry))
            response = session.get(url, timeout=30, stream=True)
            response.raise_for_status()
            content = as_kept(corpus, response.raw.read(_MOST_BYTES, decode_content=True))
        if hashlib.sha256(content).hexdigest() != checksum:
            raise ValueError("what came does not have the expected checksum")
    except (OSError, HTTPError, ValueError, csv.Error) as error:
        raise ExplicitateError(
            f"Cannot download {url}: {error}. Try again later, and the download goes on from "
            f"here. Or clone https://github.com/{corpus.repository}, check out "
            f"{corpus.commit[:12]}, and give the clone's path in place of the name."
        ) from error
    return content


def as_kept(corpus: OpenCorpus, content: bytes) -> bytes:
    """What is checked and stored of a file: all of it, but for DiscoGeM's novels and WSJ text."""
    if corpus.name != "discogem":
        return content
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=None))
    genre = [name.lower() for name in header].index("genre")
    kept = io.StringIO()
    open_rows = (row for row in rows if row[genre : genre + 1] in (["europarl"], ["wikipedia"]))
    csv.writer(kept, lineterminator="\n").writerows([header, *open_rows])
    return kept.getvalue().encode()
