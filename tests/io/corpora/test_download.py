import hashlib
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

import explicitate
from explicitate.core.errors import InputError
from explicitate.io.corpora import catalogue
from explicitate.io.corpora.catalogue import OPEN_CORPORA
from explicitate.io.corpora.formats import read_corpus
from tests.io.corpora.samples import (
    FINGERPRINTS,
    TEXT,
    annotator,
    delimited,
    rels,
    standoff_line,
    write,
)

FILES = {
    "Polish/ann/01/talk_1927_pl.txt": standoff_line().encode(),
    "Polish/raw/01/talk_1927_pl.txt%20": TEXT.encode(),
}
RAW = list(FILES)[1]


class Repository(BaseHTTPRequestHandler):
    def do_GET(self):
        _, owner, name, commit, path = self.path.split("/", 4)
        self.server.asked.append((f"{owner}/{name}", commit))
        if path == RAW and self.server.pauses:
            self.send_response(429)
            self.send_header("Retry-After", self.server.pauses.pop())
            self.end_headers()
            return
        if path not in self.server.files:
            self.send_error(404)
            return
        content = self.server.files[path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: 9 if path == self.server.cut else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Repository) as running:
        running.files, running.asked, running.cut = dict(FILES), [], None
        running.pauses = []
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("EXPLICITATE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(catalogue, "SERVER", f"http://127.0.0.1:{running.server_port}")
        yield running
        running.shutdown()


@pytest.fixture
def small(server, tmp_path, monkeypatch):
    listed = "".join(f"{hashlib.sha256(FILES[path]).hexdigest()} {path}\n" for path in FILES)
    monkeypatch.setattr(catalogue, "CHECKSUMS", write(tmp_path / "ted-mdb.txt", listed).parent)
    return server


@pytest.fixture
def waited(monkeypatch):
    pauses = []
    clock = SimpleNamespace(sleep=pauses.append, time=time.time)
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    return pauses


def test_afterwards_the_name_works_as_a_path(small, cli):
    with pytest.raises(InputError, match="explicitate download ted-mdb"):
        read_corpus("ted-mdb")
    outcome = cli("download", "TED-MDB", "--quiet")
    corpus = OPEN_CORPORA["ted-mdb"]
    assert (outcome.code, outcome.out.strip()) == (0, str(corpus.folder))
    assert "Licence: CC BY 4.0" in outcome.err
    assert set(small.asked) == {(corpus.repository, corpus.commit)}
    assert (
        len(read_corpus("ted-mdb").relations) == len(read_corpus("ted-mdb/Polish").relations) == 1
    )


def test_a_sound_copy_is_kept_and_a_damaged_one_replaced(small, cli):
    raw = Path(cli("download", "ted-mdb").out.strip()) / "Polish/raw/01/talk_1927_pl.txt"
    cli("download", "ted-mdb")
    assert len(small.asked) == len(FILES)
    raw.write_text("damaged")
    cli("download", "ted-mdb")
    assert raw.read_bytes() == TEXT.encode()


@pytest.mark.parametrize("fault", ["cut", "changed", "missing"])
def test_a_failed_download_is_not_used_and_goes_on_where_it_stopped(small, cli, fault):
    if fault == "cut":
        small.cut = RAW
    elif fault == "changed":
        small.files[RAW] = TEXT.upper().encode()
    else:
        del small.files[RAW]
    outcome = cli("download", "ted-mdb")
    assert outcome.code == 1
    assert RAW in outcome.err
    with pytest.raises(InputError, match="not downloaded"):
        read_corpus("ted-mdb")
    small.files, small.cut = {RAW: FILES[RAW]}, None
    assert explicitate.download("ted-mdb") == OPEN_CORPORA["ted-mdb"].folder
    assert len(read_corpus("ted-mdb").relations) == 1


@pytest.mark.parametrize(("as_date", "least"), [(False, 40), (True, 30)])
def test_a_busy_server_gets_the_pause_that_it_asks_for(small, waited, as_date, least):
    small.pauses = [formatdate(time.time() + 40, usegmt=True) if as_date else "40"] * 2
    explicitate.download("ted-mdb")
    assert len(waited) == 2 and all(least <= seconds <= 40 for seconds in waited)
    assert len(small.asked) == len(FILES) + 2


def test_the_wait_has_an_end(small, cli, waited):
    small.pauses = ["3600"] * 9
    outcome = cli("download", "ted-mdb")
    assert outcome.code == 1 and "429" in outcome.err and "goes on from here" in outcome.err
    assert waited == [300] * 5


@pytest.mark.parametrize("name", ["biodrb", "discogem", "gdtb"])
def test_a_clone_is_read_whatever_else_it_holds(tmp_path, name):
    inside = tmp_path / OPEN_CORPORA[name].inside
    rels(tmp_path / "disrpt" / "other.rels")
    if name == "gdtb":
        annotator(inside, [standoff_line()], name="GUM_news_bus", folder="gold/00")
        write(tmp_path / "splits.md", "## dev\n* GUM_news_bus\n")
    elif name == "biodrb":
        write(inside / "Genia Gold" / "1421503.txt.pipe", standoff_line(sense="Cause", count=27))
        write(inside / "Genia Raw" / "1421503.txt", TEXT)
    else:
        row = {"Itemid": "1", "SemClass": "result", "Arg1_RawText": "Ice.", "Arg2_RawText": "Late."}
        delimited(inside, [row])
        delimited(inside.with_name("another_form.csv"), [row])
    corpus = read_corpus(tmp_path)
    assert (corpus.name, len(corpus.relations)) == (name, 1)
    assert name != "gdtb" or corpus.splits == ["dev"]


def test_discogem_is_kept_without_its_novels_and_newspapers():
    whole = '\ufeffGenre,Text\r\nnovel,a\r\neuroparl,"b, c"\r\npdtb,d\r\nwikipedia,"e"\r\n'
    kept = catalogue.as_kept(OPEN_CORPORA["discogem"], whole.encode())
    assert kept == b'Genre,Text\neuroparl,"b, c"\nwikipedia,e\n'


def test_an_unknown_name_is_answered_with_the_known(cli):
    outcome = cli("download", "pdtb")
    assert outcome.code == 2
    assert "gdtb, pcc" in outcome.err


@pytest.mark.real_corpus
@pytest.mark.parametrize(
    ("name", "upstream_folder"),
    [
        ("biodrb", "data/BioDRB/"),
        ("discogem", "DiscoGeM_corpus/"),
        ("gdtb", "rst/gdtb/pdtb/"),
        ("pcc", ""),
        ("ted-cdb", "TED_CDB_Data/"),
        ("ted-mdb", ""),
    ],
)
@pytest.mark.slow
def test_the_listed_files_make_the_whole_corpus(server, data, name, upstream_folder):
    for path in (catalogue.CHECKSUMS / f"{name}.txt").read_text().split()[1::2]:
        local = unquote(path).strip().removeprefix(upstream_folder)
        server.files[path] = (data / name / local).read_bytes()
    catalogue.download(OPEN_CORPORA[name])
    assert read_corpus(name).fingerprint == FINGERPRINTS[name]
