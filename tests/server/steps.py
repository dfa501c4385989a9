"""What a person does on the page, in either browser."""

from explicitate.io.results.destination import export_bytes

TEXT = "The road was icy. The bus came late. However, we got there. Tea. It helped."
SELECTED = ".chip[aria-current]"


def act(tab, action):
    tab.click(f"[data-action={action}]")


def submit(tab, mode, **typed):
    tab.click(f"[name=mode][value={mode}]")
    for name, text in typed.items():
        tab.click(f"#input [name={name}]")
        tab.press("Control+a")
        tab.type(text)
    tab.click("#label")


def label(tab, text, **typed):
    submit(tab, "text", text=text, **typed)
    tab.has_focus(SELECTED)


def retype(tab, text):
    tab.has_focus("#editor textarea")
    tab.press("Control+a")
    tab.type(text)


def edit(tab, text, action="editText"):
    act(tab, action)
    retype(tab, text)
    tab.click("#editor .primary")
    tab.shows("#editor h2, #running")


def upload(tab, path, data=None, **typed):
    if data is not None:
        path.write_bytes(data)
    tab.click("[name=mode][value=file]")
    tab.choose("[name=file]", path)
    submit(tab, "file", **typed)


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


def choose(tab, selector, value):
    field = f"document.querySelector('{selector}')"
    tab.run(f"({field}.value = '{value}', {field}.form.dispatchEvent(new Event('change')))")


def fall_behind(tab):
    """From now on the tab hears nothing from the server unless it asks, as for a moment any may."""
    tab.run("""void ((fetch) => {
        window.fetch = (to, how) => (to == 'healthz' ? new Promise(() => {}) : fetch(to, how));
    })(fetch)""")


def look(tab):
    """Come back to the tab, which then asks the server without waiting for its timer."""
    tab.run("dispatchEvent(new Event('focus'))")
