"""The page in real browsers. In Firefox, all but the round trip are `slow`."""

import socket
import threading
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

import pytest

import explicitate
from explicitate.core.relations import prediction_from
from explicitate.io.corpora.formats import read_corpus
from explicitate.io.results.destination import export_bytes
from explicitate.models.connectives import language_details
from explicitate.review.workspace import Workspace
from tests.io.documents import samples
from tests.io.tables.fakes import cells, xlsx
from tests.server import browsers
from tests.server.running import PATIENCE, HeldModel, running, until

TEXT = "The road was icy. The bus came late. However, we got there. Tea. It helped."
COUNCIL = (
    "The council met on Monday. However, the mayor did not come. Nevertheless, the budget passed. "
    "Otherwise, the shops would have closed."
)
SELECTED = ".chip[aria-current]"

slow = pytest.mark.slow
in_firefox_too = pytest.mark.parametrize(
    "browser", ["chromium", pytest.param("firefox", marks=slow)]
)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with ExitStack() as stack:
        yield cache(
            lambda name: stack.enter_context(getattr(browsers, name)(tmp_path_factory.mktemp(name)))
        )


@pytest.fixture
def browser():
    return "chromium"


@pytest.fixture
def model():
    return HeldModel(held=False)


class Site(ExitStack):
    """A server that can be stopped, and started again at the same address."""

    port = 0

    def start(self, model, folder, **settings):
        self.close()
        client = self.enter_context(running(model, folder, self.port, **settings))
        self.url, self.port = str(client.base_url), client.base_url.port


@pytest.fixture
def site(model, tmp_path):
    with Site() as site:
        site.start(model, tmp_path)
        yield site
        model.go.set()


@pytest.fixture
def tab(started, browser, site):
    with started(browser)() as tab:
        tab.open(site.url)
        yield tab
        assert tab.texts("#error") == []


def act(tab, action):
    tab.click(f"[data-action={action}]")


def submit(tab, mode, **typed):
    tab.click(f"[name=mode][value={mode}]")
    for name, text in typed.items():
        tab.click(f"#input [name={name}]")
        tab.press("Control+a")
        tab.type(text)
    until(lambda: tab.run("document.querySelector('#label').ariaBusy"), None)
    tab.click("#label")


def label(tab, text):
    submit(tab, "text", text=text)
    tab.has_focus(SELECTED)


def upload(tab, path, data=None):
    if data is not None:
        path.write_bytes(data)
    tab.click("[name=mode][value=file]")
    tab.choose("[name=file]", path)
    submit(tab, "file")


def show(tab, folder, document):
    upload(tab, folder / "result.jsonl", export_bytes([document], "jsonl"))
    tab.has_focus(SELECTED)


def download(tab, format):
    act(tab, "download")
    return tab.download(lambda: tab.click(f"#downloads [value={format}]"))


def saved(tab, *progress):
    tab.shows("#saving", "Everything is saved.")
    tab.shows("#reviews small", *(f"{each} checked" for each in progress))


def pick(tab, key, words):
    tab.press(key)
    tab.has_focus("#wanted")
    tab.type(words)
    tab.press("Enter")


def highlighted(tab):
    roles = ("arg1", "arg2", "connective")
    return [" ".join(" ".join(tab.texts(f"#passage .{r}_spans")).split()) for r in roles]


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_text_download_upload_download_and_training_agree(tab, cli, tiny_model, tmp_path):
    label(tab, COUNCIL + "".join(f" Day {number} was 🙂 long." for number in range(22)))
    tab.press("y", "y", "y")
    pick(tab, "s", "synchronous")
    tab.press(*["ArrowRight", "2"] * 3, *"y" * 18)
    saved(tab, "24 of 25")
    chips, first = tab.texts(".chip"), download(tab, "xlsx")
    before = cells(first.read_bytes())

    upload(tab, first)
    saved(tab, "24 of 25", "24 of 25")
    tab.mentions("#name", "_2")
    tab.shows(".chip", *chips)
    second = download(tab, "xlsx")
    assert [row | {"document": ""} for row in cells(second.read_bytes())] == [
        row | {"document": ""} for row in before
    ]
    assert [(r.type, r.level1, r.connective) for r in read_corpus(second).relations] == [
        ("Explicit", "Comparison", "However"),
        ("Explicit", "Comparison", "Nevertheless"),
        ("Explicit", "Contingency", "Otherwise"),
        ("Implicit", "Temporal", None),
        *[("Implicit", "Comparison", None)] * 3,
        *[("Implicit", "Contingency", None)] * 17,
    ]
    trained = cli("train", "gap", second, "--from", tiny_model, "-o", tmp_path / "mine")
    assert trained.code == 0, trained.err


@in_firefox_too
def test_work_outlasts_a_reload_back_and_a_restart(tab, site, model, tmp_path):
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
    site.start(model, tmp_path)
    tab.open(site.url)
    saved(tab, "3 of 4")
    tab.shows(".chip", "so Cause ✓", "Contrast ✓", "so Cause ✓", "so Cause")
    assert tab.run("document.querySelector('#input [name=text]').value") == TEXT
    tab.run("localStorage.clear()")
    tab.open(site.url)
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
    assert highlighted(tab) == ["Tea.", "It helped.", ""]
    pick(tab, "s", "synchronous")
    tab.press("ArrowLeft", "2")
    tab.shows(".chip", "so Cause ✓", "Contrast", "Contrast ✓", "Synchronous ✓")
    tab.press("u", "Delete")
    tab.shows(".chip", "so Cause ✓", "Contrast", "Synchronous ✓")
    tab.press("Control+z")
    tab.shows(".chip", "so Cause ✓", "Contrast", "so Cause", "Synchronous ✓")

    tab.press("ArrowUp", "ArrowUp", "Shift+ArrowLeft", "Shift+ArrowLeft", "b")
    assert highlighted(tab) == ["The road was icy.", "The bus came", ""]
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
        ("It helped.", "Temporal.Synchronous"),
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

    def choose(name, value):
        field = f"document.querySelector('#filter [name={name}]')"
        tab.run(f"({field}.value = '{value}', {field}.form.dispatchEvent(new Event('change')))")

    choose("sense", "Contingency")
    tab.shows(".chip", "Cause", "Condition", "so Cause", "Cause")
    choose("connective", "because")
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
    submit(tab, "text", text=f"Here is more. {TEXT}")
    assert model.busy.wait(PATIENCE)
    tab.press("Escape", "y")
    model.go.set()
    tab.shows(".chip", "so Cause", "so Cause ✓", "Contrast ✓", "so Cause", "so Cause")
    tab.has_focus(SELECTED)
    saved(tab, "2 of 5")

    act(tab, "editText")
    tab.press("Control+a")
    tab.type(TEXT.replace("Tea", "Soup"))
    tab.click("#editor .primary")
    tab.shows(".chip", "so Cause ✓", "Contrast ✓", "so Cause", "so Cause")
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
    act(tab, "editPair")
    tab.press("Control+a")
    tab.type("Three.")
    tab.click("#editor .primary")
    tab.shows("#passage li", "One. so Cause More.", "Three. so Cause More.")
    tab.press("y", "ArrowLeft", "Delete")
    tab.shows("#passage li", "Three. so Cause ✓ More.")

    label(tab, TEXT)
    tab.click("#example")
    tab.mentions("#name", "The ferry")
    assert tab.run("document.querySelector('#input [name=text]').value") == TEXT
    saved(tab, "0 of 5", "0 of 4", "1 of 1")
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


def test_a_connective_in_another_language_is_marked(tab, model):
    one = model._one
    model._one = lambda arg1, code: replace(one(arg1, code), details=language_details(code))
    submit(tab, "pair", first="Bore da.", second="Diolch.", language="cy")
    tab.shows(".chip", "so (en) Cause")
    tab.mentions("#evidence", "These are in English, because there are none for Welsh.")


def test_the_panel_says_what_counts_and_marks_the_models_word_as_such(tab, model):
    senses = {"Contingency.Cause.Result": 0.35, "Contingency.Purpose": 0.25, "Expansion": 0.4}
    model._one = lambda *_: replace(prediction_from(senses, truncated=False), connective="so")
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
    tab.mentions("#error", "odd.csv has no column")
    submit(tab, "file", arg1="x", arg2="y")
    tab.shows("#reviews bdi", "odd", "good")


def test_a_file_that_has_changed_and_a_bad_token_get_their_own_messages(tab, site, model, tmp_path):
    (path := tmp_path / "a.txt").write_text(TEXT)
    tab.click("[name=mode][value=file]")
    tab.choose("[name=file]", path)
    tab.run("document.querySelector('[name=file]').files[0].size")
    path.write_text("Another text. It is shorter.")
    submit(tab, "file")
    tab.mentions("#error", "a.txt has changed or moved")

    site.start(model, tmp_path, token="sesame")
    tab.go(site.url)
    for token, fault in [
        ("žodis", "only ASCII"),
        ("sesam", "That token is wrong."),
        ("sesame", ""),
    ]:
        tab.has_focus("#token")
        tab.type(token)
        tab.press("Enter")
        tab.mentions("#lock .fault", fault)
    label(tab, TEXT)


def test_a_server_that_hangs_gets_a_message(tab, site):
    label(tab, TEXT)
    saved(tab, "0 of 4")
    site.close()
    tab.run("""((every, limit) => {
        window.setInterval = (action, time) => every(action, time / 20);
        AbortSignal.timeout = (time) => limit.call(AbortSignal, time / 20);
    })(setInterval, AbortSignal.timeout)""")
    with socket.create_server(("127.0.0.1", site.port)):
        tab.press("y")
        tab.mentions("#silence", "The server has stopped answering.")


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
