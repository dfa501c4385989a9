"""Make docs/page.png: the page at work on its own examples, with a model's real answers."""

import argparse
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright
from server_throughput import serving

ROOT = Path(__file__).parents[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="base")
    parser.add_argument("--output", default=ROOT / "docs" / "page.png")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        flags = ["--model", arguments.model, "--reviews", Path(folder, "reviews.sqlite")]
        with serving(flags) as (_, link, _):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1360, "height": 1000})
            page.set_default_timeout(600_000)
            page.goto(link)
            page.check("[name=mode][value=file]")
            page.set_input_files("[name=file]", sorted((ROOT / "examples" / "texts").iterdir()))
            page.click("#label")
            page.wait_for_selector(".chip:focus")
            page.check("[name=mode][value=text]")
            page.click("#example")
            page.wait_for_selector("#name:has-text('The ferry')")
            page.wait_for_selector(".chip:focus")
            page.keyboard.press("y")
            page.locator(".chip:not(.written)").first.click()
            expect(page.locator("#saving")).to_have_text("Everything is saved.", timeout=600_000)
            page.screenshot(path=arguments.output, full_page=True)


if __name__ == "__main__":
    main()
