"""Nothing that a person did is undone by another window, an edit, an upload or a lost server."""

import json
import sqlite3
import threading
from contextlib import closing

import openpyxl
import pytest

from explicitate.server.admission import Admission
from tests.io.tables.fakes import cells
from tests.server.running import PATIENCE, until
from tests.server.steps import (
    TEXT,
    act,
    choose,
    download,
    edit,
    fall_behind,
    label,
    look,
    pick,
    retype,
    saved,
    submit,
    upload,
)

CHIPS = ["so Cause", "Concession", "so Cause", "so Cause"]
OTHER = "We left at noon. The sun was out."


@pytest.fixture
def corrected(tab):
    """The tab, with a text whose first relation is corrected."""
    label(tab, TEXT)
    pick(tab, "s", "synchronous")
    saved(tab, "1 of 4")
    return tab


def test_a_key_pressed_on_an_old_label_undoes_nothing_and_brings_the_new_one(tab, site):
    label(tab, TEXT)
    other = tab.another(site.link, browser=True)
    other.shows(".chip", *CHIPS)
    fall_behind(other)
    pick(tab, "s", "synchronous")
    saved(tab, "1 of 4")

    other.press("Escape", "y")
    other.mentions("#news", "Not saved: 1 change (Contingency › Cause › Result)")
    other.shows("#saving", "1 change could not be saved.")
    other.shows(".chip", "Synchronous ✓", *CHIPS[1:])
    other.press("y")
    saved(other, "2 of 4")
    other.mentions("#news", "Not saved")
    tab.shows(".chip", "Synchronous ✓", "Concession ✓", *CHIPS[2:])


def test_undo_leaves_what_was_changed_since_elsewhere(corrected, site):
    other = corrected.another(site.link, browser=True)
    other.click(".chip")
    pick(other, "s", "purpose")
    saved(other, "1 of 4")
    look(corrected)
    corrected.shows(".chip", "Purpose ✓", *CHIPS[1:])
    corrected.press("Control+z")
    corrected.mentions("#news", "Not saved")
    corrected.shows(".chip", "Purpose ✓", *CHIPS[1:])


def test_labelling_again_leaves_one_text_with_the_corrections_of_both_windows(corrected, site):
    other = corrected.another(site.link, browser=True)
    other.mentions("#summary", "1 checked")
    fall_behind(other)
    corrected.page.dblclick("[data-action=again]")
    corrected.shows("#to-versions", "Earlier versions")
    edit(corrected, f"Here is more. {TEXT}")
    saved(corrected, "1 of 5")

    other.press("Escape", "y")
    other.shows("#saving", "Everything is saved.")
    look(corrected)
    corrected.shows(".chip", "so Cause", "Synchronous ✓", "Concession ✓", *CHIPS[2:])
    act(other, "again")
    saved(other, "2 of 5")
    other.mentions("#passage", "Here is more.")


def test_labelling_again_after_stop_leaves_one_text_with_its_edit(corrected, model):
    model.hold()
    act(corrected, "editText")
    retype(corrected, f"{TEXT} We slept.")
    corrected.click("#editor .primary")
    assert model.busy.wait(PATIENCE)
    corrected.click("#stop")
    corrected.mentions("#notices", "Your edit is saved")
    corrected.press("Escape", "ArrowRight", "y")
    model.go.set()
    act(corrected, "again")
    saved(corrected, "2 of 5")
    corrected.shows("#notices li, #resume")


def test_a_deleted_relation_stays_deleted_when_its_arg1_is_drawn_otherwise(tab):
    label(tab, "We woke. The road was icy. The bus came late.")
    tab.press("ArrowRight", "Delete")
    # Without the stop, Arg1 starts a sentence earlier.
    edit(tab, "We woke early and The road was icy. The bus came late.")
    saved(tab, "0 of 0")
    choose(tab, "#filter [name=state]", "deleted")
    tab.shows(".chip", "so Cause")


def test_label_at_the_top_reverts_no_edit_and_replaces_no_other_text(tab):
    label(tab, "The road was icy. The bus came late.")
    edit(tab, "The road was icy. The bus came late. We waited.")
    saved(tab, "0 of 2")
    tab.click("#label")
    tab.mentions("#news", "has been edited since")
    tab.has_focus(".chip")
    saved(tab, "0 of 2")

    label(tab, "The driver overslept. The bus came late.")
    tab.shows("#reviews bdi", "The driver overslept. The bus came", "The road was icy. The bus")


def test_an_edit_does_not_silently_replace_one_from_another_window(corrected, site):
    other = corrected.another(site.url)
    act(other, "editText")
    retype(other, f"{TEXT} Mine.")
    edit(corrected, f"{TEXT} Theirs.")
    other.click("#editor .primary")
    other.mentions("#editor .fault", "edited since you began")
    assert other.value("#editor [name=text]") == f"{TEXT} Mine."
    other.click("#editor .primary")
    other.mentions("#passage", "Mine.")
    saved(other, "1 of 5")


def test_only_what_is_shown_and_named_is_deleted_for_good(tab, site):
    for text in ("Stays here. It does.", TEXT, OTHER):
        label(tab, text)
    tab.page.dblclick("[data-action=remove]", delay=150)
    saved(tab, "0 of 4", "0 of 1")
    tab.shows("#name")
    fall_behind(tab)
    other = tab.another(site.url)
    other.mentions("#name", "The road")
    act(other, "remove")
    saved(other, "0 of 1")

    questions = []
    tab.page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    tab.click("#bin summary")
    tab.click("#empty-bin")
    tab.shows("#removed bdi", "The road was icy. The bus")
    assert questions[0].splitlines()[1:] == ["“We left at noon. The sun”, with 0 checked"]


def test_a_text_that_is_removed_elsewhere_stays_open_and_a_correction_restores_it(corrected, site):
    act(corrected.another(site.url), "remove")
    corrected.mentions("#news", "was removed elsewhere")
    corrected.press("Escape", "ArrowRight", "y")
    saved(corrected, "2 of 4")


def test_a_double_click_confirms_one_relation(tab):
    label(tab, TEXT)
    tab.page.dblclick("#confirm")
    saved(tab, "1 of 4")


def test_a_pair_that_is_sent_twice_is_there_once(tab):
    tab.click("[name=mode][value=pair]")
    for name in ("first", "second"):
        tab.page.fill(f"#input [name={name}]", "One.")
    tab.run("[1, 2].forEach(() => document.querySelector('#input').requestSubmit())")
    tab.mentions("#news", "This pair is here already")
    saved(tab, "0 of 1")


def test_a_mended_pair_keeps_its_label_unless_it_is_told_not_to(tab):
    submit(tab, "pair", first="The raod was icy.", second="We slid.")
    tab.has_focus(".chip")
    pick(tab, "s", "synchronous")
    edit(tab, "The road was icy.", "editPair")
    tab.shows("#passage li", "The road was icy. Synchronous ✓ We slid.")

    act(tab, "editPair")
    retype(tab, "We ran.")
    tab.shows("#kept-label", "Temporal › Synchronous")
    tab.click("[name=keep]")
    tab.click("#editor .primary")
    tab.shows("#passage li", "We ran. so Cause We slid.")
    tab.press("Control+z", "Control+z")
    tab.shows("#passage li", "The raod was icy. Synchronous ✓ We slid.")
    saved(tab, "1 of 1")


def test_a_correction_outlasts_a_typo_and_is_set_aside_by_a_new_text(corrected, site):
    edit(corrected, TEXT.replace("road", "raod"))
    corrected.mentions("#passage", "raod")
    corrected.shows(".chip", "Synchronous ✓", *CHIPS[1:])
    edit(corrected, OTHER)
    corrected.mentions("#notices", "Set aside: 1 correction")
    saved(corrected, "0 of 1")

    corrected.page.reload()
    act(corrected, "versions")
    corrected.click("#earlier button:has-text('1 correction set aside')")
    corrected.shows(".chip", "Synchronous ✓", *CHIPS[1:])


def test_undo_and_redo_reach_across_an_edit(corrected):
    edit(corrected, f"Here is more. {TEXT}")
    saved(corrected, "1 of 5")
    states = [
        ["so Cause", "Synchronous ✓", "Concession ✓", *CHIPS[2:]],
        ["so Cause", "Synchronous ✓", *CHIPS[1:]],
        ["Synchronous ✓", *CHIPS[1:]],
        CHIPS,
    ]
    corrected.shows(".chip", *states[1])
    corrected.click(".chip.written")
    corrected.press("y")
    corrected.shows(".chip", *states[0])
    for key, expected in [("Control+z", states[1:]), ("Control+Shift+z", states[-2::-1])]:
        for chips in expected:
            corrected.press(key)
            corrected.shows(".chip", *chips)
    saved(corrected, "2 of 5")


def test_esc_keeps_the_typing_and_cancel_discards_it(corrected):
    act(corrected, "editText")
    corrected.press("Escape")
    corrected.shows("#editor h2, #news p")
    act(corrected, "editText")
    retype(corrected, OTHER)
    corrected.press("Escape")
    corrected.mentions("#news", "What you typed is kept")
    corrected.page.reload()
    for expected in (OTHER, TEXT):
        act(corrected, "editText")
        assert corrected.value("#editor [name=text]") == expected
        corrected.click("#editor [data-close]")


def test_all_texts_are_downloaded_with_those_added_elsewhere(corrected, site):
    fall_behind(corrected)
    label(corrected.another(site.link, browser=True), OTHER)
    act(corrected, "download")
    corrected.click("#together")
    path = corrected.download(lambda: corrected.click("#downloads [value=jsonl]"))
    assert [json.loads(line)["text"] for line in path.read_text().splitlines()] == [TEXT, OTHER]


def test_an_uploaded_download_joins_its_text_and_asks_where_the_two_differ(corrected):
    workbook = openpyxl.load_workbook(path := download(corrected, "xlsx"))
    column = [cell.value for cell in workbook.active[1]].index("correction") + 1
    workbook.active.cell(5, column, "Contingency.Purpose")
    workbook.save(path)
    corrected.click(".chip.written")
    corrected.press("y")
    upload(corrected, path)
    corrected.mentions("#news", "is here already")
    corrected.shows(".chip", "Synchronous ✓", "Concession ✓", "so Cause", "Purpose ✓")
    saved(corrected, "3 of 4")

    corrected.click(".chip")
    pick(corrected, "s", "similarity")
    saved(corrected, "3 of 4")
    upload(corrected, path)
    corrected.mentions("#error", "other corrections than the file has at “The bus came late")
    corrected.has_focus("[name=known]")
    for known, first, progress in [
        ("page", "Similarity ✓", ["3 of 4"]),
        ("file", "Synchronous ✓", ["3 of 4"]),
        ("copy", "Synchronous ✓", ["2 of 4", "3 of 4"]),
    ]:
        corrected.page.select_option("[name=known]", known)
        submit(corrected, "file")
        corrected.has_focus(".chip")
        saved(corrected, *progress)
        assert corrected.texts(".chip")[0] == first


def test_an_uploaded_download_joins_its_table_and_asks_where_the_two_differ(tab, tmp_path):
    upload(tab, tmp_path / "a.csv", b"arg1,arg2\nOne.,Two.\nThree.,Four.\nFive.,Six.\n")
    tab.has_focus(".chip")
    workbook = openpyxl.load_workbook(path := download(tab, "xlsx"))
    column = [cell.value for cell in workbook.active[1]].index("correction") + 1
    for row, cell in enumerate(["synchronous", "purpose", "?"], 2):
        workbook.active.cell(row, column, cell)
    workbook.save(path)
    tab.press("Escape", "y")
    saved(tab, "1 of 3")
    upload(tab, path)
    tab.mentions("#error", "other corrections than the file has at “Two.”")
    for known, first in [("page", "so Cause ✓"), ("file", "Synchronous ✓")]:
        tab.page.select_option("[name=known]", known)
        submit(tab, "file")
        tab.shows(".chip", first, "Purpose ✓", "so Cause")
    saved(tab, "2 of 3")
    assert cells(download(tab, "csv").read_bytes())[2]["correction"] == "?"


def test_a_column_of_notes_and_a_doubt_survive_an_upload_and_an_edit(corrected):
    workbook = openpyxl.load_workbook(path := download(corrected, "xlsx"))
    column = workbook.active.max_column + 1
    for row, note in {1: "notes", 2: "ask Ona", 4: "odd"}.items():
        workbook.active.cell(row, column, note)
    workbook.active.cell(
        5, [cell.value for cell in workbook.active[1]].index("correction") + 1, "?"
    )
    workbook.save(path)
    upload(corrected, path)
    corrected.mentions("#said", "notes: ask Ona")
    edit(corrected, f"Here is more. {TEXT}")
    saved(corrected, "1 of 5")
    rows = cells(download(corrected, "csv").read_bytes())
    assert [row["notes"] for row in rows] == ["", "ask Ona", "", "odd", ""]
    assert rows[-1]["correction"] == "?"


def test_a_closed_tabs_correction_is_counted_as_unsent_and_then_sent(corrected, site):
    other = corrected.another(site.url)
    other.mentions("#summary", "1 checked")
    other.page.route("**/changes/*", lambda route: route.abort())
    corrected.page.route("**/changes/*", lambda route: route.abort())
    other.press("Escape", "y")
    other.page.close()
    corrected.mentions("#saving", "This browser keeps 1 change")
    corrected.page.unroute("**/changes/*")
    saved(corrected, "2 of 4")


def test_changes_that_are_discarded_are_not_called_saved(corrected, site, tmp_path):
    fall_behind(corrected)
    site.start(tmp_path / "elsewhere")
    corrected.press("ArrowRight", "y")
    corrected.click("#discard")
    corrected.shows("#saving", "1 change could not be saved.")
    corrected.another(site.url).shows("#saving", "1 change could not be saved.")


def test_a_change_that_the_first_release_left_in_the_browser_is_sent(corrected, site):
    id = corrected.page.url.partition("#")[2]
    corrected.run(f"""localStorage['change-1 {id} 4'] = '{{"labels": null, "deleted": true}}'""")
    corrected.page.reload()
    saved(corrected, "1 of 3")


def test_a_narrow_window_shows_that_the_server_is_down_until_it_is_back(corrected, site, tmp_path):
    corrected.page.set_viewport_size({"width": 900, "height": 400})
    site.close()
    corrected.press("ArrowRight", "y")
    corrected.mentions("#silence", "The server does not answer. Is it running? This browser keeps")
    box = corrected.page.locator("#silence").bounding_box()
    assert 0 <= box["y"] <= 400 - box["height"]
    corrected.run("document.querySelector('[data-action=again]').click()")
    corrected.mentions("#error", "does not answer")
    site.start(tmp_path)
    corrected.mentions("#error", "The server is back")
    corrected.click("#dismiss")
    saved(corrected, "2 of 4")
    corrected.shows("#silence", "")


def test_the_banner_for_a_server_that_hangs_goes_when_it_is_back(corrected, monkeypatch):
    hanging, go = threading.Event(), threading.Event()
    # This is called in the server's event loop, so all of it hangs.
    monkeypatch.setattr(Admission, "check", lambda *_: (hanging.set(), go.wait(PATIENCE)))
    corrected.run("""void ((limit) => {
        AbortSignal.timeout = (time) => limit.call(AbortSignal, time / 10);
    })(AbortSignal.timeout)""")
    try:
        corrected.press("ArrowRight", "y")
        until(hanging.is_set)
        corrected.mentions("#silence", "The server has stopped answering.")
    finally:
        go.set()
    saved(corrected, "2 of 4")
    corrected.shows("#silence", "")


def test_a_damaged_row_is_named_and_the_rest_opens(corrected, site):
    with closing(sqlite3.connect(site.client.store.path)) as connection, connection:
        connection.execute("UPDATE items SET found = '{broken' WHERE id IN ('1', '3')")
    corrected.page.reload()
    corrected.shows(".chip", "Synchronous ✓", "Concession", "so Cause")
    corrected.mentions("#notices", "Number 3 is damaged")


@pytest.mark.parametrize("kind", ["text", "table"])
def test_a_review_whose_own_record_is_damaged_can_be_removed(corrected, site, kind):
    with closing(sqlite3.connect(site.client.store.path)) as connection, connection:
        connection.execute("UPDATE reviews SET head = '{broken', kind = ?", [kind])
    corrected.page.reload()
    corrected.mentions("#notices", "is damaged")
    act(corrected, "remove")
    saved(corrected)
