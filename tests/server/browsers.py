"""One way to work the page in Chromium, through Playwright, and in Firefox, through Marionette."""

import json
import os
import shutil
from contextlib import closing, contextmanager

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from marionette_driver import By
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from playwright.sync_api import sync_playwright

from tests.server.running import until

_WEBDRIVER_KEYS = {
    **{name: getattr(Keys, name.upper()) for name in ("Control", "Shift", "Tab", "Enter")},
    **{name: getattr(Keys, name.upper()) for name in ("Escape", "Delete")},
    **{f"Arrow{way}": getattr(Keys, way.upper()) for way in ("Left", "Right", "Up", "Down")},
}


class Tab:
    """A browser adds `go`, `run`, `click`, `press`, `type`, `choose` and `download`."""

    def open(self, url):
        self.go(url)
        until(lambda: self.run("document.querySelector('#saving').textContent != ''"))

    def value(self, selector):
        return self.run(f"document.querySelector({json.dumps(selector)}).value")

    def close(self):
        """Leave nothing for the next test, which has the same address."""
        self.run("(localStorage.clear(), sessionStorage.clear())")
        self.go("about:blank")

    def texts(self, selector):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.run(f"{found}.filter(e => e.checkVisibility()).map(e => e.textContent)")

    def shows(self, selector, *texts):
        until(lambda: self.texts(selector), [*texts])

    def mentions(self, selector, words):
        until(lambda: words in (found := "".join(self.texts(selector))) or found)

    def has_focus(self, selector):
        focused = f"document.activeElement.matches({json.dumps(selector)})"
        until(lambda: self.run(f"{focused} || document.activeElement.outerHTML.slice(0, 99)"))

    def violations(self):
        """What axe-core finds wrong with the page's accessibility."""
        if not self.run("'axe' in window"):
            self.run(f"(() => {{ {AXE_SCRIPT}\n}})()")
        faults = "v => v.nodes.map(node => `${v.id}: ${node.target} ${node.failureSummary}`)"
        return self.run(f"axe.run().then(found => found.violations.flatMap({faults}))")


class Chromium(Tab):
    def __init__(self, page, folder):
        self.page, self._folder, self.faults = page, folder, []
        self.go, self.back, self.run, self.click = (
            page.goto,
            page.go_back,
            page.evaluate,
            page.click,
        )
        self.type, self.choose = page.keyboard.insert_text, page.set_input_files

    def another(self, url, *, browser=False):
        """A second tab, or one in a `browser` that shares no storage with this one."""
        context = self.page.context
        context = context.browser.new_context() if browser else context
        (tab := Chromium(context.new_page(), self._folder)).open(url)
        tab.page.on("pageerror", self.faults.append)
        return tab

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def download(self, start):
        with self.page.expect_download() as started:
            start()
        started.value.save_as(path := self._folder / started.value.suggested_filename)
        return path


class Firefox(Tab):
    def __init__(self, driver, folder):
        self._driver, self._folder = driver, folder
        self.go, self.back = driver.navigate, driver.go_back

    def run(self, expression):
        return self._driver.execute_script(f"return {expression}", sandbox=None)

    def click(self, selector):
        until(lambda: bool(self.texts(selector)))
        self._driver.find_element(By.CSS_SELECTOR, selector).click()

    def press(self, *keys):
        actions = self._driver.actions.sequence("key", "keyboard")
        for chord in ([_WEBDRIVER_KEYS.get(k, k) for k in key.split("+")] for key in keys):
            for key in chord:
                actions.key_down(key)
            for key in reversed(chord):
                actions.key_up(key)
        actions.perform()

    def type(self, text):
        self._driver.get_active_element().send_keys(text)

    def choose(self, selector, path):
        field = self._driver.find_element(By.CSS_SELECTOR, selector)
        field.clear()
        field.send_keys(str(path))

    def download(self, start):
        before = {*self._folder.iterdir()}
        start()

        def new():
            return [path for path in self._folder.iterdir() if path not in before]

        # Firefox makes the file empty at first, and later moves a .part file over it.
        until(
            lambda: [path.suffix != ".part" and path.stat().st_size > 0 for path in new()], [True]
        )
        return new()[0]


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"{names[0]} is not installed: apt-get install {names[0]}")


@contextmanager
def chromium(folder):
    """Yield what opens a tab. The page must raise no error, and ask nothing of another server."""
    program = _program("chromium")

    @contextmanager
    def tab():
        faults.clear()
        page.set_viewport_size({"width": 1300, "height": 900})
        with closing(Chromium(page, folder)) as opened:
            yield opened
            for context in browser.contexts:
                for other in {*context.pages} - {page}:
                    other.close()
                if context is not page.context:
                    context.close()
        assert faults + opened.faults == []

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program,
            # Chromium's sandbox refuses to start for root, and playwright then says --no-sandbox.
            chromium_sandbox=os.geteuid() != 0,
            args=["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page, faults = browser.new_context().new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
        yield tab


@contextmanager
def firefox(folder):
    """Yield what opens a tab."""
    (downloads := folder / "downloads").mkdir()
    driver = Marionette(
        port=0,
        app="fxdesktop",
        bin=os.path.realpath(_program("firefox-esr", "firefox")),
        headless=True,
        gecko_log=str(folder / "gecko.log"),
        workspace=str(folder),
        prefs={
            "browser.download.dir": str(downloads),
            "browser.download.folderList": 2,
            "browser.download.alwaysOpenPanel": False,
            # No proxy, and every name is this machine, so that the browser calls nobody.
            "network.proxy.type": 0,
            "network.dns.forceResolve": "127.0.0.1",
        },
    )

    try:
        driver.start_session()
        driver.set_window_rect(width=1300, height=1000)
        yield lambda: closing(Firefox(driver, downloads))
    finally:
        driver.cleanup()
