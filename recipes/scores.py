"""Score a built-in model on the test sets, once: `python -m recipes.scores DATA base@2`.

The figures go into its card, and into the catalogue, against which the tests check the docs.
"""

import json
import re
import sys
import tomllib
from pathlib import Path

import explicitate
from explicitate.evaluation.report import Table, render
from explicitate.models.folder import BUILTIN, find_folder
from explicitate.training.gap.card import held_out_table

_CATALOGUE = BUILTIN / "catalogue.toml"
_CORPORA = {"gdtb": "gdtb", "ted_mdb": "ted-mdb"}
_FIGURES = ("connectives", "arguments", "labelled", "exact_arguments", "exact_labelled", "entrel")


def main(data: str, name: str) -> None:
    model, folder = explicitate.load(name), find_folder(name)
    figures, pairs, rows = {"fingerprint": folder.fingerprint}, [], []
    for key, corpus in _CORPORA.items():
        pairs.append(found := explicitate.evaluate(Path(data) / corpus, model))
        figures[key] = round(found.score.macro_f1.value, 1)
        print(found.signature, found.calibration, found.score, found.level2, sep="\n", flush=True)
        if not folder.settings.get("parser"):
            continue
        parsed = explicitate.evaluate(Path(data) / corpus, model, from_text=True).parser
        print(corpus, parsed.calibration, flush=True)
        parts = {corpus: parsed} | (parsed.languages if len(parsed.languages) > 1 else {})
        rows += [[part, *(getattr(s, f).f1 for f in _FIGURES)] for part, s in parts.items()]
        figures |= {f"{key}_{f}": round(getattr(parsed, f).f1, 1) for f in _FIGURES[:3]}
    header = ["", "Connectives", "Arguments", "Labelled", "Exact arguments", "Exact labelled"]
    parser = Table("Test scores of the parser", [*header, "EntRel"], rows, ["F1, from raw text."])
    _into_card(folder.path / "README.md", [held_out_table(pairs), *[parser] * bool(rows)])
    _into_catalogue(folder.name, figures)


def _into_card(card: Path, tables: list[Table]) -> None:
    old = r"(## Test scores.*?)?(?=## Known weaknesses)"
    new = render(tables, "markdown") + "\n"
    text = re.sub(old, lambda _: new, card.read_text("utf-8"), count=1, flags=re.S)
    card.write_text(text, "utf-8")


def _into_catalogue(version: str, figures: dict[str, object]) -> None:
    """The newest model of a name is listed without its version."""
    text = _CATALOGUE.read_text("utf-8")
    entries = tomllib.loads(text)
    entries[version if version in entries else version.partition("@")[0]] |= figures
    sections = [
        "\n".join([f"[{json.dumps(name)}]", *(f"{k} = {json.dumps(v)}" for k, v in entry.items())])
        for name, entry in entries.items()
    ]
    _CATALOGUE.write_text("\n\n".join([text.partition("\n\n")[0], *sections]) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
