"""The linguists' guide from start to end, with a stand-in for those who fill in its workbooks."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import explicitate as ex
from tests.analysis.made import CONTRAST, by_label, fill

ROOT = Path(__file__).parents[2]


def answer(number, row, said):
    """Agrees with the model on nine rows in ten."""
    key = row["document"], row["relation"], row["language"]
    sense = said.setdefault(key, row.get("pred_sense") or "EntRel")
    return {"correction": sense if number % 10 != ("pred_sense" in row) else CONTRAST}


@pytest.mark.real_model
@pytest.mark.filterwarnings("ignore::explicitate.core.messages.Notice")
def test_the_study_finds_what_was_put_into_its_texts(cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    guide, said = (ROOT / "docs" / "linguists.md").read_text("utf-8"), {}
    for line in re.findall(r"^(?:\$ )?explicitate (.*)", guide, re.M):
        outcome = cli(*(arguments := shlex.split(line)))
        assert outcome.code == 0, f"{line}: {outcome.err}"
        if arguments[0] == "sample":
            fill(arguments[-1], lambda number, row: answer(number, row, said))
        elif "--sample" in arguments:
            fill(arguments[-1], lambda number, row: {"correction": "ok" if number % 10 else "kept"})
        elif arguments[0] == "agree":
            fill("differences.xlsx", lambda number, row: {"correction": CONTRAST})
    counts = ex.count(["original.jsonl", "translation.jsonl"], by="file", sense="Cause", of="type")
    assert by_label(counts, file="translation")["Explicit"]["log_ratio_low"] > 0
    shifts = ex.compare("shifts.xlsx", sense="Cause")
    [causal], [corrected] = (
        shifts.summary,
        ex.compare("shifts.xlsx", sense="Cause", checked="shifts-check.xlsx").summary,
    )
    assert causal["explicitated"] >= 10 and causal["p"] < 0.05
    assert 0 < corrected["difference_low"] < corrected["difference"] <= causal["difference"]
    [pool] = (
        row
        for row in shifts
        if row["target_text"].startswith("Das Stadtbad") and row["target_connective"] == "weil"
    )
    assert (
        f"| {pool['source_text']} | {pool['target_text']} | {pool['shift']} | {pool['sense']} |"
        in guide
    )
    assert Path("corrected.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.real_model
@pytest.mark.parametrize(
    ("original", "translation", "shift"),
    [
        (
            "We went home because the shop closed.",
            "Der Laden schloss, also gingen wir heim.",
            "kept",
        ),
        ("If you help me, I will pay you.", "Ich bezahle dich, wenn du mir hilfst.", "kept"),
        (
            "If you help me, I will pay you.",
            "Wenn ich dich bezahle, hilfst du mir.",
            "sense-shifted",
        ),
    ],
)
def test_the_words_tell_whether_two_clauses_have_changed_places(original, translation, shift):
    [row] = ex.compare(ex.Document("a", original), ex.Document("a", translation))
    assert row["shift"] == shift
