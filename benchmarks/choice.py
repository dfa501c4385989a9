"""Time the built-in models in one run, and draw their test scores against their speed.

python benchmarks/choice.py TEXT CORPUS docs/speed.png
"""

import argparse
import time
import tomllib
from pathlib import Path

from matplotlib.figure import Figure

import explicitate
from explicitate.models.folder import BUILTIN
from explicitate.training.sampling import clean_pair

YARDSTICK, ROUNDS, SECONDS = "base@2", 3, 2
PANELS = {
    "parse": ("Parsing raw text", "Labelled F1", "_labelled"),
    "predict": ("Implicit senses of pairs", "Macro-F1", ""),
}


def rate(job, items, step):
    """Items a second. A model that takes its time gets fewer of them."""
    start, done = time.perf_counter(), 0
    while done < len(items) and time.perf_counter() - start < SECONDS:
        job(part := items[done : done + step])
        done += len(part)
    return done / (time.perf_counter() - start)


def rates(catalogue, words, pairs):
    """The best of some rounds, in which the models take turns."""
    models, found = (
        {name: explicitate.load(name) for name in catalogue},
        {job: {} for job in PANELS},
    )
    for _ in range(ROUNDS):
        for name, model in models.items():
            own = {"predict": rate(model.predict, pairs, 8 if name == "explicitation" else 48)}
            if "gdtb_labelled" in catalogue[name]:
                own["parse"] = rate(lambda part, m=model: m.parse(" ".join(part)), words, 1500)
            for job, value in own.items():
                found[job][name] = max(value, found[job].get(name, 0))
    return found


def draw(catalogue, found, path):
    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, (job, (title, score, key)) in zip(figure.subplots(1, 2), PANELS.items()):
        for corpus, label, marker in (("gdtb", "GDTB test", "o"), ("ted_mdb", "TED-MDB", "s")):
            points = {
                name: (value / found[job][YARDSTICK], catalogue[name][corpus + key])
                for name, value in found[job].items()
                if corpus + key in catalogue[name] and name != YARDSTICK
            }
            axes.scatter(*zip(*points.values()), marker=marker, label=label)
            for name, point in points.items():
                axes.annotate(name, point, (4, 4), textcoords="offset points", size=8)
        axes.set(title=title, xlabel=f"Speed, as a multiple of {YARDSTICK}", ylabel=score)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:.2g}")
        axes.margins(0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("text", "corpus", "picture"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    listed = tomllib.loads((BUILTIN / "catalogue.toml").read_text("utf-8"))
    catalogue = {name: listed[name] for name in listed if "@" not in name or name == YARDSTICK}
    pairs = list(map(clean_pair, explicitate.read_corpus(options.corpus).select("dev")))
    found = rates(catalogue, options.text.read_text("utf-8").split(" "), pairs)
    for job, own in found.items():
        for name, value in own.items():
            print(f"{job:8}{name:14}{value:8.1f} a second, {value / own[YARDSTICK]:.2f}")
    draw(catalogue, found, options.picture)


if __name__ == "__main__":
    main()
