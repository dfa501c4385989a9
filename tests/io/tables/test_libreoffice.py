"""LibreOffice opens our tables, types corrections into them and saves them, as a person would."""

import csv
import re
import shutil
import subprocess
from itertools import chain
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

import explicitate
from explicitate.io.tables.formats import open_table
from tests.io.tables.fakes import DECORATIONS, cells, decorated, merged, opened

OFFICE = shutil.which("soffice") or shutil.which("libreoffice")
pytestmark = pytest.mark.skipif(not OFFICE, reason="LibreOffice is not installed")

PAIRS = [
    (f'Yol {n} gün "buzluydu"; çok kaygandı.', f"Otobüs {n} saat geç geldi.") for n in range(32)
]
LABELS = ["Temporal.Synchronous", "Comparison.Contrast"] * 15 + ["Expansion.Manner"]
XLSX, ODS, CSV = "Calc MS Excel 2007 XML", "calc8", "Text - txt - csv (StarCalc)"
# A text file's options are the codes of its separator, its quotation mark and its encoding.
COMMAS, TURKISH_SEMICOLONS = "44,34,76", "59,34,36"
SAVED = {
    "labelled.xlsx": ("labelled.xlsx", XLSX, ""),
    "labelled.ods": ("first.xlsx", ODS, ""),
    "labelled.csv": ("labelled.csv", CSV, COMMAS),
    "semicolons.csv": ("first.xlsx", CSV, TURKISH_SEMICOLONS),
}
MACRO = """
Function Setting(key, value)
  Dim made As New com.sun.star.beans.PropertyValue
  made.Name = key : made.Value = value : Setting = made
End Function

Sub Resave(source, target, filter, options, edits)
  opening = Array(Setting("Hidden", True), Setting("FilterOptions", "{commas}"))
  book = StarDesktop.loadComponentFromURL(source, "_blank", 0, opening)
  For i = 0 To UBound(edits) Step 2
    book.Sheets(0).getCellRangeByName(edits(i)).String = edits(i + 1)
  Next
  book.storeAsURL(target, Array(Setting("FilterName", filter), Setting("FilterOptions", options)))
  book.close(True)
End Sub

Sub Main
{calls}
End Sub
"""


def quoted(*texts):
    return ", ".join(f'"{text}"' for text in texts)


def resave(folder, jobs):
    """Each job is a source, a target, a filter, its options, and the texts to type by cell."""
    profile = folder / "profile"
    command = [OFFICE, "--headless", "--norestore", f"-env:UserInstallation={profile.as_uri()}"]
    subprocess.run([*command, "--terminate_after_init"], check=True, timeout=240)
    calls = "\n".join(
        f"Resave({quoted((folder / source).as_uri(), (folder / target).as_uri(), kind, options)}, "
        f"Array({quoted(*chain(*edits.items()))}))"
        for source, target, kind, options, edits in jobs
    )
    (profile / "user/basic/Standard/Module1.xba").write_text(
        '<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" '
        f'script:language="StarBasic">{escape(MACRO.format(commas=COMMAS, calls=calls))}'
        "</script:module>"
    )
    subprocess.run([*command, "macro:///Standard.Module1.Main"], check=True, timeout=240)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tiny_model, scratch_cache):
    folder = tmp_path_factory.mktemp("office")
    with (folder / "pairs.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("arg1", "arg2"), *PAIRS])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EXPLICITATE_CACHE", str(scratch_cache))
        model = explicitate.load(tiny_model)
        for name in ("first.xlsx", "labelled.xlsx", "labelled.csv"):
            model.predict_table(folder / "pairs.csv", folder / name)
    (folder / "decorated.xlsx").write_bytes(decorated())
    rows = [["arg1", "arg2", "About"], [None, None, "genre"], ["a", "b"], [None, "c"]]
    (folder / "merged.xlsx").write_bytes(merged(rows, "B2:B3", "C2:C3", "B4:B5"))

    def typed(source):
        """The last label goes over the prediction. A CSV has no column for the others yet."""
        column = "O" if source.endswith(".csv") else "M"
        *chosen, last = LABELS
        edits = {f"{column}{row}": text for row, text in enumerate(["correction", *chosen], 1)}
        return edits | {f"C{len(LABELS) + 1}": last}

    jobs = [(source, name, *how, typed(source)) for name, (source, *how) in SAVED.items()]
    jobs += [
        (f"{name}.xlsx", f"{name}-again.{extension}", kind, "", {})
        for name in ("decorated", "merged")
        for extension, kind in (("xlsx", XLSX), ("ods", ODS))
    ]
    resave(folder, jobs)
    return folder


@pytest.mark.filterwarnings("ignore::explicitate.core.messages.Notice")
@pytest.mark.parametrize("name", SAVED)
def test_the_corrections_are_read_and_train_a_model(folder, name, cli, tiny_model, tmp_path):
    relations = explicitate.read_corpus(folder / name).relations
    assert [(r.pair, r.sense) for r in relations] == list(zip(PAIRS, LABELS))
    trained = cli("train", "gap", folder / name, "--from", tiny_model, "-o", tmp_path / "mine")
    assert trained.code == 0, trained.err
    assert re.search(r"\b31\b", trained.out)


@pytest.mark.parametrize("name", ["labelled.xlsx", "labelled.csv"])
def test_a_saved_table_is_not_overwritten_and_keeps_its_labels_when_labelled_again(
    folder, name, cli, tiny_model, tmp_path
):
    refused = cli("predict", folder / "pairs.csv", "-o", folder / name, "-m", tiny_model)
    assert refused.code == 2 and "corrections that would be lost: 31" in refused.err
    again = tmp_path / "again.xlsx"
    result = cli("predict", folder / name, "-o", again, "-m", tiny_model)
    assert (result.code, "Not copied" in result.err) == (0, False)
    with open_table(again, required=["correction"]) as table:
        assert [row.cells["correction"] for row in table] == [*LABELS, None]


@pytest.mark.parametrize("extension", ["xlsx", "ods"])
def test_its_merged_cells_are_filled_and_its_decorations_named(folder, extension):
    assert cells(Path(folder, f"merged-again.{extension}").read_bytes()) == [
        {"arg1": "a", "arg2": arg2, "genre": None} for arg2 in "bc"
    ]
    with opened(Path(folder, f"decorated-again.{extension}").read_bytes()) as table:
        assert [thing for thing in DECORATIONS if thing not in " ".join(table.left_out)] == []
