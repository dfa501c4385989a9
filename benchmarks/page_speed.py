"""Check that the page stays responsive with a text of 5,000 relations.

Times are those of the page's own thread in Chromium, so other programs hardly move them.
"""

import argparse
import math
import shutil
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

import against_predict as shared
from playwright.sync_api import sync_playwright
from server_throughput import serving

import explicitate

RELATIONS = 5_000
#: What Chrome's measure Interaction to Next Paint calls good, in seconds.
RESPONSIVE = 0.2
KEYS = {"next": "ArrowRight", "confirm": "y", "least certain": "d", "undo": "Control+z"}
SAMPLE = Path(__file__).parents[1] / "examples" / "texts" / "bridge.txt"
_SPANS = ("arg1_spans", "arg2_spans", "connective_spans")


def repeated(document, times):
    sentences, relations = [], []
    for copy in range(times):
        by = copy * len(document.text)
        sentences += [
            replace(s, start=s.start + by, end=s.end + by, paragraph=s.paragraph + by)
            for s in document.sentences
        ]
        for relation in document.relations:
            spans = {n: tuple((a + by, b + by) for a, b in getattr(relation, n)) for n in _SPANS}
            relations.append(replace(relation, id=str(len(relations)), **spans))
    return replace(document, text=document.text * times, sentences=sentences, relations=relations)


def measure(browser, url, path):
    """Seconds to open the result, and the median for each key."""
    page = browser.new_page()
    page.set_default_timeout(600_000)
    page.goto(url)
    page.check("[name=mode][value=file]")
    page.set_input_files("[name=file]", path)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clock():
        page.evaluate("new Promise((go) => requestAnimationFrame(() => setTimeout(go)))")
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    def timed(key):
        start = clock()
        page.keyboard.press(key)
        return clock() - start

    start = clock()
    page.click("#label")
    page.wait_for_function("() => document.activeElement.matches('.chip')", polling=200)
    opening = clock() - start
    return opening, {n: statistics.median(map(timed, [key] * 9)) for n, key in KEYS.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="base")
    model = parser.parse_args().model
    document = explicitate.load(model).parse(SAMPLE.read_text("utf-8"))
    long = repeated(document, math.ceil(RELATIONS / len(document.relations)))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        explicitate.write_documents(long, path := Path(folder, "long.jsonl"))
        flags = ["--model", model, "--reviews", Path(folder, "reviews.sqlite")]
        with serving(flags) as (_, link, _):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            opening, keys = measure(browser, link, path)
    print(f"{len(long.relations):,} relations open in {opening:.1f} s")
    shared.conclude(*((f"{name}: {1000 * s:.0f} ms", s < RESPONSIVE) for name, s in keys.items()))


if __name__ == "__main__":
    main()
