"""Fetching an open corpus, file by file, at its pinned commit.

`checksums/NAME.txt` lists the files, each as its SHA-256 and its URL path in the repository.
"""

import csv
import hashlib
import io
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from pathlib import Path
from threading import Event
from urllib.error import HTTPError
from urllib.parse import unquote
from urllib.request import urlopen

from filelock import FileLock

from explicitate.core.errors import ExplicitateError
from explicitate.core.messages import task
from explicitate.io.corpora.catalogue import OpenCorpus
from explicitate.io.files import atomic_file, sha256_of

SERVER = "https://raw.githubusercontent.com"
CHECKSUMS = Path(__file__).parent / "checksums"
_TIMEOUT_SECONDS, _LONGEST_WAIT = 30, 300
_MAX_BYTES = 50_000_000
_RETRIES, _BUSY = 5, (429, 500, 502, 503, 504)


def download(corpus: OpenCorpus) -> Path:
    """The corpus's folder, which appears only when whole. No sound file is fetched twice."""
    listed = (CHECKSUMS / f"{corpus.name}.txt").read_text("ascii").splitlines()
    checksums = {path: checksum for checksum, path in map(str.split, listed)}
    with FileLock(f"{corpus.folder}.lock"):
        folder = corpus.folder if corpus.folder.is_dir() else Path(f"{corpus.folder}.unfinished")
        # Two names in TED-CDB end in spaces, which Windows does not allow.
        places = {path: folder / unquote(path).strip() for path in checksums}
        due = [p for p, f in places.items() if not f.is_file() or sha256_of(f) != checksums[p]]
        stop = Event()
        with task(f"Downloading {corpus.name}", len(due)) as advance, ThreadPoolExecutor(8) as pool:
            try:
                jobs = [pool.submit(_fetch, corpus, p, checksums[p], places[p], stop) for p in due]
                for job in as_completed(jobs):
                    job.result()
                    advance(1)
            finally:
                stop.set()
                pool.shutdown(cancel_futures=True)
        folder.rename(corpus.folder)
    return corpus.folder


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


def _fetch(corpus: OpenCorpus, path: str, checksum: str, place: Path, stop: Event) -> None:
    url = f"{SERVER}/{corpus.repository}/{corpus.commit}/{path}"
    try:
        content = as_kept(corpus, _get(url, stop))
        if hashlib.sha256(content).hexdigest() != checksum:
            raise ValueError("what came does not have the expected checksum")
    except (OSError, HTTPException, ValueError, csv.Error) as error:
        raise ExplicitateError(
            f"Cannot download {url}: {error}. Try again later, and the download goes on from "
            f"here. Or clone https://github.com/{corpus.repository}, check out "
            f"{corpus.commit[:12]}, and give the clone's path in place of the name."
        ) from error
    with atomic_file(place) as partial:
        partial.write_bytes(content)


def _get(url: str, stop: Event, tries: int = 0) -> bytes:
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            return bytes(response.read(_MAX_BYTES))
    except HTTPError as error:
        error.close()
        wait = _seconds(error.headers.get("Retry-After", "").strip(), usual=2**tries)
        if error.code in _BUSY and wait > _LONGEST_WAIT:
            raise ValueError(f"the server asks for a pause of {wait / 60:.0f} minutes") from error
        if error.code not in _BUSY or tries == _RETRIES or stop.wait(wait):
            raise
    return _get(url, stop, tries + 1)


def _seconds(retry_after: str, usual: float) -> float:
    with suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return float(retry_after) if retry_after.isdecimal() else usual
