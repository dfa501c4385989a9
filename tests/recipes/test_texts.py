import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from recipes import labels, texts
from recipes.labels import checksum

TALK = "It's late. (Sighs) We left."
NOVEL = ["Es fror sehr.", "Der Bus stand."]
UPSTREAM = {
    "MicrosoftTranslator/NTREX": {
        "DOCUMENT_IDS.tsv": "a.1\na.1\nb.2\n",
        "NTREX-128/newstest2019-src.eng.txt": "One.\r\nTwo.\r\nThree.\r\n",
        "NTREX-128/newstest2019-ref.srp-Cyrl.txt": "Један.\nДва\u2028.\nТри.\n",
        "NTREX-128/newstest2019-ref.eng-GB.txt": "Not.\nOne.\nOf ours.\n",
    },
    "google-deepmind/xquad": {
        "xquad.es.json": '{"data":[{"title": "Ice", "paragraphs": [{"context": "\\ufeffHeló. "}]}]}'
    },
    "nishkalavallabhi/OneStopEnglishCorpus": {
        "Texts-SeparatedByReadingLevel/Adv-Txt/Icy road-adv.txt": "\ufeffIce  formed. \n\nLate.\n",
        "Texts-SeparatedByReadingLevel/Ele-Txt/Icy road-ele.txt": "Ice.",
    },
    "COST-ELTeC/ELTeC-deu": {
        "level1/DEU001.xml": '<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><p>Vorher.</p>'
        "<p>Es fror\n  <hi>sehr</hi>.</p><quote><p>Der Bus stand.</p></quote></body></text></TEI>"
    },
    "saranyan/TED-Talks": {
        "cleaned_ted_data/A_to_O/Late.md": "\nIt&#39;s late.\n(Applause ends)\n(Sighs)\nWe left.\n",
        "cleaned_ted_data/A_to_O/Other.md": "Not one of ours.",
    },
}
EXPECTED = {
    "ntrex/eng": {"a.1": ["One.", "Two."], "b.2": ["Three."]},
    "ntrex/srp-Cyrl": {"a.1": ["Један.", "Два\u2028."], "b.2": ["Три."]},
    "wikipedia/es": {"Ice": ["Heló."]},
    "articles/eng": {"Icy road-adv": ["Ice formed.", "Late."]},
    "novels/deu": {"DEU001": NOVEL},
    "talks/eng": {"Late": [TALK]},
}
LABELS = {
    "novels-de": ("DEU001", NOVEL, [[0, 13], [14, 28]], "res"),
    "talks-en": ("Late", [TALK], [[0, 10], [19, 27]], "ent"),
}


@pytest.fixture
def upstream(monkeypatch):
    """The repositories that a local server offers as archives."""
    repositories = dict(UPSTREAM)

    class Archives(BaseHTTPRequestHandler):
        def do_GET(self):
            if not (files := repositories.get(self.path[1:].partition("/tar.gz/")[0])):
                self.send_error(404)
                return
            self.send_response(200)
            self.end_headers()
            with tarfile.open(None, "w|gz", self.wfile) as archive:
                for name, text in files.items():
                    member = tarfile.TarInfo(f"top/{name}")
                    member.size = len(text.encode())
                    archive.addfile(member, io.BytesIO(text.encode()))

    with HTTPServer(("127.0.0.1", 0), Archives) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(texts, "SERVER", f"http://127.0.0.1:{server.server_port}")
        yield repositories
        server.shutdown()


@pytest.fixture
def manifest(tmp_path, monkeypatch):
    def save(name, records):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        (tmp_path / name).write_bytes("".join(lines).encode())

    for name, documents in EXPECTED.items():
        field = "sentences" if name.startswith("ntrex") else "paragraphs"
        save(f"expected/{name}.jsonl", ({"id": id, field: b} for id, b in documents.items()))
    for name, (document, blocks, sentences, code) in LABELS.items():
        record = {"document": document, "checksums": list(map(checksum, blocks))}
        save(f"labels/gaps/{name}.jsonl", [record | {"sentences": sentences, "gaps": [code]}])
    monkeypatch.setattr(labels, "DATA", tmp_path)
    return texts.manifest_of(tmp_path / "expected")


def relations_in(folder):
    passages = map(json.loads, (folder / "labelled.jsonl").read_bytes().splitlines())
    return [(r["type"], r["senses"], r["arg2"]) for p in passages for r in p["relations"]]


def test_the_texts_are_rebuilt_and_joined_with_their_labels(upstream, manifest, tmp_path):
    assert texts.rebuild(tmp_path / "out", manifest) == 0
    assert texts.manifest_of(tmp_path / "out") == manifest
    assert relations_in(tmp_path / "out") == [
        ("Implicit", ["Contingency.Cause.Result"], "Der Bus stand."),
        ("EntRel", [], "We left."),
    ]


def test_a_run_that_failed_fetches_only_what_is_missing(upstream, manifest, tmp_path):
    talks = upstream.pop("saranyan/TED-Talks")
    with pytest.raises(SystemExit, match=r"Cannot fetch .*TED-Talks.*404"):
        texts.rebuild(tmp_path / "out", manifest)
    upstream.clear()
    upstream["saranyan/TED-Talks"] = talks
    assert texts.rebuild(tmp_path / "out", manifest) == 0


def test_a_text_that_differs_is_named_and_gets_no_labels(upstream, manifest, tmp_path, capsys):
    upstream["saranyan/TED-Talks"] = {"cleaned_ted_data/A_to_O/Late.md": "Other words."}
    assert texts.rebuild(tmp_path / "out", manifest) == 1
    assert [kind for kind, *_ in relations_in(tmp_path / "out")] == ["Implicit"]
    assert (
        "saw them: talks/eng.jsonl.\nLeft out, as their text differs: 1" in capsys.readouterr().err
    )


@pytest.mark.real_corpus
def test_the_manifest_describes_the_texts_that_the_models_learnt_from(data):
    assert json.loads((labels.DATA / "texts.json").read_bytes()) == texts.manifest_of(
        data / "texts"
    )


def test_the_two_teachers_are_averaged_where_both_have_answered(manifest, tmp_path):
    sentences = [[0, 13], [14, 28]]
    record = {"document": "DEU001", "checksums": [*map(checksum, NOVEL)], "sentences": sentences}
    file = tmp_path / "labels" / "large" / "novels-de.jsonl"
    first = labels.coded({"Contingency.Cause.Result": 0.6, "Expansion.Conjunction": 0.4})
    for _ in range(2):
        labels.add_line(file, record | {"taught": [first]})
    labels.add_line(labels.second_opinions(file), ["and:80 res:20"])
    [found] = labels.read_taught(tmp_path / "expected")
    [relation] = found.passage.relations
    assert (relation.type, relation.arg2) == ("Implicit", "Der Bus stand.")
    assert relation.sense_weights == {"Expansion.Conjunction": 0.6, "Contingency.Cause.Result": 0.4}
