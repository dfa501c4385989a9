"""The page in real browsers. In Firefox, all but the round trip are `slow`."""

import threading
from dataclasses import replace

import pytest

import explicitate
from explicitate.core.relations import prediction_from
from explicitate.io.corpora.formats import read_corpus
from explicitate.models.connectives import language_details
from explicitate.review.workspace import Workspace
from tests.io.documents import samples
from tests.io.tables.fakes import cells, xlsx
from tests.server.running import KEY, PATIENCE
from tests.server.steps import (
    SELECTED,
    TEXT,
    act,
    choose,
    download,
    edit,
    highlighted,
    label,
    pick,
    retype,
    saved,
    show,
    submit,
    upload,
)

COUNCIL = (
    "The council met on Monday. However, the mayor did not come. But the budget passed. "
    "Therefore the shops stay open."
)

slow = pytest.mark.slow
in_firefox_too = pytest.mark.parametrize(
    "browser", ["chromium", pytest.param("firefox", marks=slow)]
)


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_text_download_upload_download_and_training_agree(tab, cli, tiny_model, tmp_path):
    label(tab, COUNCIL + "".join(f" Day {number} was 🙂 long." for number in range(22)))
    tab.press("y", "y", "y")
    pick(tab, "s", "synchronous")
    tab.press(*["ArrowRight", "2"] * 3, *"y" * 18)
    saved(tab, "24 of 25")
    chips, first = tab.texts(".chip"), download(tab, "xlsx")
    before = cells(first.read_bytes())

    act(tab, "remove")
    saved(tab)
    upload(tab, first)
    saved(tab, "24 of 25")
    tab.shows(".chip", *chips)
    second = download(tab, "xlsx")
    assert cells(second.read_bytes()) == before
    assert [(r.type, r.level1, r.connective) for r in read_corpus(second).relations] == [
        ("Explicit", "Comparison", "However"),
        ("Explicit", "Comparison", "But"),
        ("Explicit", "Contingency", "Therefore"),
        ("Implicit", "Temporal", None),
        *[("Implicit", "Comparison", None)] * 3,
        *[("Implicit", "Contingency", None)] * 17,
    ]
    trained = cli("train", "gap", second, "--from", tiny_model, "-o", tmp_path / "mine")
    assert trained.code == 0, trained.err


@in_firefox_too
def test_work_outlasts_a_reload_back_and_a_restart(tab, site, tmp_path):
    label(tab, TEXT)
    tab.press("y")
    tab.go("about:blank")
    tab.back()
    tab.mentions("#summary", "1 checked")
    saved(tab, "1 of 4")

    site.close()
    tab.press("Escape", "y", "y")
    tab.mentions("#saving", "This browser keeps 2 changes")
    tab.go("about:blank")
    site.start(tmp_path)
    tab.open(site.url)
    saved(tab, "3 of 4")
    tab.shows(".chip", "so Cause ✓", "Concession ✓", "so Cause ✓", "so Cause")
    assert tab.value("#input [name=text]") == TEXT
    tab.run("localStorage.clear()")
    tab.go("about:blank")
    tab.open(site.link)
    saved(tab, "3 of 4")


@in_firefox_too
def test_a_review_by_keyboard_alone(tab):
    while not tab.run("document.activeElement.name == 'text'"):
        tab.press("Tab")
    tab.type(TEXT)
    tab.press("Control+Enter")
    tab.shows("#summary", "4 relations · 0 checked · English")
    tab.press("y", "y")  # Typing goes on in the box.
    tab.has_focus("#input [name=text]")

    tab.press("Escape", "y", "d")
    assert highlighted(tab) == ["Tea", "It helped", ""]
    pick(tab, "s", "synchronous")
    tab.press("ArrowLeft", "2")
    tab.shows(".chip", "so Cause ✓", "Concession", "Contrast ✓", "Synchronous ✓")
    tab.press("u", "Delete")
    tab.shows(".chip", "so Cause ✓", "Concession", "Synchronous ✓")
    tab.press("Control+z")
    tab.shows(".chip", "so Cause ✓", "Concession", "so Cause", "Synchronous ✓")

    tab.press("ArrowUp", "ArrowUp", "Shift+ArrowLeft", "b")
    assert highlighted(tab) == ["The road was icy", "The bus came", ""]
    tab.press("Shift+ArrowDown", "Shift+ArrowDown")
    pick(tab, "n", "entrel")
    assert highlighted(tab) == ["The bus", "came", ""]
    saved(tab, "3 of 5")

    while not tab.run("document.activeElement.dataset.action == 'download'"):
        tab.press("Shift+Tab")
    tab.press("Enter", "Tab", "Tab")
    path = tab.download(lambda: tab.press("Enter"))
    assert [(r.arg2, r.sense or r.type) for r in read_corpus(path).relations] == [
        ("The bus came", "Contingency.Cause.Result"),
        ("came", "EntRel"),
        ("It helped", "Temporal.Synchronous"),
    ]


@in_firefox_too
def test_the_page_is_accessible(tab, tmp_path):
    show(tab, tmp_path, samples.reviewed())
    assert tab.violations() == []


@slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [390, 1300])
def test_every_view_is_accessible(tab, tmp_path, scheme, width):
    tab.page.emulate_media(color_scheme=scheme)
    tab.page.set_viewport_size({"width": width, "height": 720})
    assert tab.violations() == []
    show(tab, tmp_path, samples.reviewed())
    assert tab.violations() == []
    for action in ("sense", "download", "editText"):
        act(tab, action)
        assert tab.violations() == []
        tab.press("Escape")
    submit(tab, "pair", first="One.", second="Two.")
    tab.shows(".chip", "so Cause")
    assert tab.violations() == []


@in_firefox_too
def test_nested_relations_are_shown_filtered_and_adjusted_by_selecting(tab, tmp_path):
    show(tab, tmp_path, samples.POOL)
    tab.shows("#passage .connective", "Because", "If", "then", "and", "when", "That is why")
    tab.press("ArrowRight")
    assert highlighted(tab) == ["we stay in and we read", "it rains", "If then"]
    tab.press("ArrowRight")
    assert highlighted(tab) == ["we stay in", "we read", "and"]

    tab.run("""(() => {
        const text = [...document.querySelectorAll('[data-at]')]
            .find((piece) => piece.textContent == 'we stay in').firstChild;
        getSelection().setBaseAndExtent(text, 2, text, 8);
    })()""")
    tab.click("[aria-label='Set Arg1']")
    assert highlighted(tab) == ["stay", "we read", "and"]
    pick(tab, "t", "implicit")
    tab.shows("#kind", "Implicit · corrected · English")
    assert highlighted(tab) == ["stay", "we read", ""]

    choose(tab, "#filter [name=sense]", "Contingency")
    tab.shows(".chip", "Cause", "Condition", "so Cause", "Cause")
    choose(tab, "#filter [name=connective]", "because")
    tab.shows(".chip", "Cause")
    tab.shows("#queue bdi", "the roof leaked 🌧")
    tab.shows(
        "#legend li", "Comparison 0", "Contingency 4", "Expansion 1", "Temporal 1", "EntRel 1"
    )
    assert tab.texts("#passage b") == []


@in_firefox_too
def test_corrections_made_while_an_edited_text_is_labelled_are_kept(tab, model):
    label(tab, TEXT)
    tab.press("y")
    model.hold()
    act(tab, "editText")
    retype(tab, f"Here is more. {TEXT}")
    tab.click("#editor .primary")
    assert model.busy.wait(PATIENCE)
    tab.press("Escape", "y")
    model.go.set()
    tab.shows(".chip", "so Cause", "so Cause ✓", "Concession ✓", "so Cause", "so Cause")
    tab.has_focus(SELECTED)
    saved(tab, "2 of 5")

    edit(tab, TEXT.replace("Tea", "Soup"))
    tab.shows(".chip", "so Cause ✓", "Concession ✓", "so Cause", "so Cause")
    saved(tab, "2 of 4")


def test_a_correction_made_while_a_download_is_prepared_is_saved(tab, site, monkeypatch):
    go, prepare = threading.Event(), Workspace.download

    def slowly(*arguments):
        return [prepare(*arguments), go.wait(PATIENCE)][0]

    def start():
        tab.click("#downloads [value=csv]")
        tab.press("Escape", "y")
        saved(tab, "1 of 4")
        go.set()

    monkeypatch.setattr(Workspace, "download", slowly)
    label(tab, TEXT)
    act(tab, "download")
    tab.download(start)
    tab.open(site.url)
    saved(tab, "1 of 4")


@in_firefox_too
def test_pairs_texts_and_examples_stand_side_by_side(tab):
    for count, first in enumerate(("One.", "Two."), 1):
        submit(tab, "pair", first=first, second="More.")
        tab.shows(".chip", *["so Cause"] * count)
    edit(tab, "Three.", "editPair")
    tab.shows("#passage li", "One. so Cause More.", "Three. so Cause More.")
    tab.press("y", "ArrowLeft", "Delete")
    tab.shows("#passage li", "Three. so Cause ✓ More.")

    label(tab, TEXT)
    tab.click("#example")
    tab.mentions("#name", "The ferry")
    assert tab.value("#input [name=text]") == TEXT
    saved(tab, "0 of 6", "0 of 4", "1 of 1")
    act(tab, "remove")
    saved(tab, "0 of 4", "1 of 1")
    tab.click("#bin summary")
    tab.click("#removed button")
    tab.mentions("#name", "The ferry")


def test_keys_work_on_a_keyboard_without_latin_letters(tab):
    label(tab, TEXT)
    for letter in "нغט":
        event = f"new KeyboardEvent('keydown', {{key: '{letter}', code: 'KeyY', bubbles: true}})"
        tab.run(f"document.activeElement.dispatchEvent({event})")
    saved(tab, "3 of 4")


@in_firefox_too
def test_a_latin_name_stays_in_its_arabic_sentence(tab):
    label(tab, "اشترى أحمد هاتف iPhone. Samsung لم تعجبه أبدا.")
    places = tab.run("""['اشترى', 'iPhone', 'Samsung', 'أبدا'].map((word) => {
        const text = [...document.querySelectorAll('[data-at]')]
            .find((piece) => piece.textContent.includes(word)).firstChild;
        const range = new Range();
        range.setStart(text, text.data.indexOf(word));
        range.setEnd(text, text.data.indexOf(word) + word.length);
        return range.getBoundingClientRect().x;
    })""")
    assert places == sorted(places, reverse=True)
    tab.mentions("#summary", "Arabic")


def test_a_connective_in_another_language_is_marked(tab, model, monkeypatch):
    one = model._one
    monkeypatch.setattr(
        model, "_one", lambda arg1, code: replace(one(arg1, code), details=language_details(code))
    )
    submit(tab, "pair", first="Bore da.", second="Diolch.", language="cy")
    tab.shows(".chip", "so (en) Cause")
    tab.mentions("#evidence", "These are in English, because there are none for Welsh.")


def test_the_panel_says_what_counts_and_marks_the_models_word_as_such(tab, model, monkeypatch):
    senses = {"Contingency.Cause.Result": 0.35, "Contingency.Purpose": 0.25, "Expansion": 0.4}
    answer = replace(prediction_from(senses, truncated=False), connective="so")
    monkeypatch.setattr(model, "_one", lambda *_: answer)
    label(tab, TEXT)
    tab.shows("#evidence .word", "so")
    tab.shows(
        ".share",
        "Contingency60%",
        "Expansion40%",
        "Cause › Result35%",
        "Expansion40%",
        "Purpose25%",
    )
    tab.mentions("#evidence", "picks the class first")
    tab.click(".share[title='Correct to Contingency.Purpose']")
    assert tab.texts("#kind, #sense, #said") == [
        "Implicit · corrected · English",
        "Contingency › Purpose",
        "The model said: Implicit, Contingency › Cause › Result.",
    ]
    tab.shows("#evidence h4", "Model: class", "Model: full sense")
    tab.press("u")
    pick(tab, "t", "norel")
    assert tab.texts(f"#sense, #evidence .word, {SELECTED}") == ["NoRel ✓", "NoRel"]


@in_firefox_too
def test_a_table_that_needs_its_columns_named_opens_their_fields_for_that_file(tab, tmp_path):
    markup = "<img src=x onerror=alert(1)><b>bold</b>"
    upload(
        tab, tmp_path / "<i>ž.xlsx", xlsx(a=[["Title"], ["id", "x", "y"], ["007", markup, "=1"]])
    )
    tab.mentions("#error", "<i>ž.xlsx")
    tab.has_focus("[name=arg1]")
    submit(tab, "file", arg1="x", arg2="y")
    tab.shows("#passage li", f"{markup} so Cause =1")
    tab.click(".share[title='Correct to Comparison']")
    [row] = cells(download(tab, "csv").read_bytes(), required=["x"])
    assert [row[name] for name in ("id", "x", "y", "correction")] == [
        "007",
        markup,
        "=1",
        "Comparison",
    ]

    upload(tab, tmp_path / "next.csv", b"arg1,arg2,language\nTaip.,Ne.,lt\n")
    tab.shows("#passage li", "Taip. todėl Cause Ne.")


def test_of_several_files_only_those_that_failed_stay_chosen(tab, tmp_path):
    for name, header in [("good", "arg1,arg2"), ("odd", "x,y")]:
        (tmp_path / f"{name}.csv").write_text(f"{header}\na,b\n")
    upload(tab, sorted(tmp_path.glob("*.csv")))
    tab.mentions("#error", "odd.csv has no column of texts")
    submit(tab, "file", arg1="x", arg2="y")
    tab.shows("#reviews bdi", "odd", "good")


def test_a_file_that_has_changed_gets_its_own_message(tab, tmp_path):
    (path := tmp_path / "a.txt").write_text(TEXT)
    tab.click("[name=mode][value=file]")
    tab.choose("[name=file]", path)
    tab.run("document.querySelector('[name=file]').files[0].size")
    path.write_text("Another text. It is shorter.")
    submit(tab, "file")
    tab.mentions("#error", "a.txt has changed or moved")
    tab.click("#dismiss")


def test_the_page_needs_its_key_and_the_browser_remembers_it(tab, site, tmp_path):
    label(tab, TEXT)
    assert KEY not in tab.page.url
    site.close()
    site.start(tmp_path)
    tab.another(site.url).mentions("#name", "The road")

    stranger = tab.another(site.link, browser=True)
    stranger.run("localStorage.clear()")
    stranger.go(site.url)
    for key, fault in [("žodis", "only ASCII"), ("sesame", "That key is wrong."), (site.link, "")]:
        stranger.has_focus("#key")
        assert stranger.texts("#reviews a, #name") == []
        stranger.page.fill("#key", key)
        stranger.press("Enter")
        stranger.mentions("#lock .fault", fault)
    stranger.mentions("#name", "The road")


def test_a_token_is_the_key_and_a_link_unlocks_a_page_that_is_open(tab, site, tmp_path):
    site.start(tmp_path, token="a&b=c")
    tab.has_focus("#key")
    tab.go(f"{site.url}/#key=a%26b%3Dc")
    tab.shows("#lock h2")
    label(tab, TEXT)


@pytest.mark.parametrize(
    ("typed", "sense"),
    [
        ("result", "Contingency › Cause › Result"),
        ("reason", "Contingency › Cause › Reason"),
        ("Cause > Reason", "Contingency › Cause › Reason"),
        ("rea", "Contingency › Cause › Reason"),
        ("result+", "Contingency › Cause+Belief › Result+Belief"),
        ("syn", "Temporal › Synchronous"),
    ],
)
def test_a_typed_name_chooses_the_plainest_sense_that_has_it(tab, typed, sense):
    label(tab, TEXT)
    pick(tab, "s", typed)
    tab.shows("#sense", sense)


def test_a_language_serves_once_and_stays_with_its_text(tab, tmp_path):
    upload(tab, tmp_path / "a.txt", TEXT.encode(), language="lt")
    tab.mentions("#summary", "Lithuanian")
    upload(tab, tmp_path / "b.txt", b"The ferry did not sail on Monday. We found a room.")
    tab.shows("#summary", "1 relation · 0 checked · English")

    tab.page.fill("#input [name=language]", "de")
    act(tab, "again")
    tab.shows("#summary", "1 relation · 0 checked · German")
    assert tab.value("#input [name=language]") == ""
    edit(tab, "The ferry did not sail on Monday. We found a room. It was cold.")
    tab.shows("#summary", "2 relations · 0 checked · German")

    submit(tab, "pair", first="One.", second="Two.", language="lt")
    tab.shows(".chip", "todėl Cause")
    submit(tab, "pair", first="Three.", second="Two.")
    tab.shows(".chip", "todėl Cause", "so Cause")
    upload(tab, tmp_path / "c.csv", b"arg1,arg2\nThree.,Four.\n")
    tab.shows(".chip", "so Cause")
    tab.page.fill("#input [name=language]", "lt")
    act(tab, "again")
    tab.shows(".chip", "todėl Cause")


def test_serbian_in_latin_letters_gets_connectives_in_them(tab):
    label(tab, "Put je bio pun leda. Autobus je kasnio.", language="sr")
    tab.shows(".chip", "pa Cause")


def test_choosing_a_file_keeps_the_columns_just_typed_and_drops_those_that_served(tab, tmp_path):
    upload(tab, tmp_path / "a.csv", b"x,y\nOne.,Two.\n")
    tab.mentions("#error", "a.csv")
    submit(tab, "file", arg1="x", arg2="y")
    tab.shows("#passage li", "One. so Cause Two.")
    tab.page.fill("[name=arg1]", "v")
    upload(tab, tmp_path / "b.csv", b"v,y\nThree.,Four.\n")
    tab.shows("#passage li", "Three. so Cause Four.")


def test_a_table_that_may_hold_texts_or_pairs_gets_a_question(tab, tmp_path):
    upload(tab, tmp_path / "a.csv", b"Text,Satz 1,Satz 2\nA,Es regnete.,Wir blieben.\n")
    tab.mentions("#error", "'Satz 1', 'Satz 2'")
    tab.has_focus("[name=arg1]")
    submit(tab, "file", arg1="Satz 1", arg2="Satz 2")
    tab.shows("#passage li", "Es regnete. so Cause Wir blieben.")


@in_firefox_too
def test_lists_and_verse_keep_their_lines(tab):
    label(tab, "Roses are red,\nviolets are blue.\nSugar is sweet.\n\nSo are you.")
    lines = tab.run("document.querySelector('#passage').innerText").splitlines()
    assert [line[:5] for line in lines if line][:2] == ["Roses", "viole"]
    first, second = tab.run("[...document.querySelectorAll('#passage p')].map(p => p.offsetHeight)")
    assert 2 * second < first < 3 * second


def test_a_phone_shows_every_probability_and_has_gaps_for_a_finger(tab):
    tab.page.set_viewport_size({"width": 390, "height": 720})
    label(tab, "ירד גשם. נשארנו בבית.\n\nIt rained. We stayed. " + "Long" * 40)
    uncovered = tab.run("""[...document.querySelectorAll('.share, .chip:focus')].map((e) => {
        const box = e.getBoundingClientRect();
        return e.contains(document.elementFromPoint(box.x + box.width / 2, box.bottom - 2));
    })""")
    assert uncovered == [True] * 9
    assert min(tab.run("[...document.querySelectorAll('.chip')].map((e) => e.offsetHeight)")) >= 44
    assert tab.run("document.documentElement.scrollWidth") <= 390


@in_firefox_too
def test_a_step_in_a_long_text_redraws_only_its_own_sentences(tab, model, tmp_path):
    """benchmarks/page_speed.py has the times."""
    show(tab, tmp_path, explicitate.Labeller(model).parse("It rained. We left. " * 150, "en"))
    tab.run("""(window.redrawn = new Set(), new MutationObserver((changes) =>
        changes.forEach((change) => redrawn.add(change.target.closest('#passage > *, #passage')))
    ).observe(document.querySelector('#passage'), {childList: true, subtree: true}))""")
    tab.press("y", "y", "Delete")
    saved(tab, "2 of 298")
    assert tab.run("[...redrawn].filter(Boolean).map((block) => block.tagName)") == ["P"]
