"""Our outputs are what the JSON Schemas in the package say.

`python -m tests.test_schemas` writes those that are made from `io.results.schema` anew.
"""

import json
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import msgspec
import pytest
from jsonschema import Draft202012Validator

from explicitate.core.senses import CLASSES
from explicitate.io.results.destination import write_documents
from explicitate.io.results.schema import (
    FORMAT_VERSION,
    DocumentRecord,
    PairRecord,
    Probability,
    document_record,
)
from tests.io.documents.samples import ALL, POOL, reviewed

ROOT = Path(__file__).parents[1]


def json_schemas():
    """Those in the package's folder `schemas` that describe labelled texts and pairs, by name."""

    def made(struct, title, more):
        parts = msgspec.json.schema(struct)["$defs"]
        whole = parts.pop(struct.__name__)
        whole |= {"title": title, "properties": whole["properties"] | more, "$defs": parts}
        return {"$schema": "https://json-schema.org/draft/2020-12/schema", **whole}

    share = msgspec.json.schema(Probability | None)
    shares = {f"p_{name.lower()}": share for name in CLASSES}
    return {
        command: made(
            DocumentRecord,
            f"One line of the JSON Lines that `{command}` writes",
            {"format": {"const": command}, "format_version": {"const": FORMAT_VERSION}},
        )
        for command in ("parse", "annotate")
    } | {"prediction": made(PairRecord, "What `predict` and `pair` give as JSON", shares)}


def schema(name):
    found = json.loads((files("explicitate") / "schemas" / f"{name}.schema.json").read_bytes())
    Draft202012Validator.check_schema(found)
    return Draft202012Validator(found)


def validate(name, lines):
    assert lines
    for line in lines:
        schema(name).validate(json.loads(line))


@pytest.mark.parametrize("command", ["parse", "annotate"])
def test_the_lines_of_a_command_and_its_frozen_sample_are_valid(
    cli, tiny_model, tiny_parser, command
):
    for model in (tiny_model, tiny_parser):
        outcome = cli(command, ROOT / "examples/texts", "--format", "jsonl", "-m", model)
        validate(command, outcome.out.splitlines())
    validate(command, (ROOT / f"tests/frozen/{command}_v1.jsonl").read_bytes().splitlines())


def test_predictions_are_valid(cli, tiny_model):
    table = cli("predict", ROOT / "examples/pairs.csv", "--format", "jsonl", "-m", tiny_model)
    pairs = [cli("pair", "It rained.", b, "--json", "-m", tiny_model).out for b in ("We left.", "")]
    validate("prediction", [*table.out.splitlines(), *pairs])


def test_counts_shifts_and_agreement_are_valid(cli, tiny_model, tmp_path):
    write_documents(ALL, results := tmp_path / "all.jsonl")
    validate(
        "count", cli("count", results, "--by", "document", "--format", "jsonl").out.splitlines()
    )
    shifts = cli("compare", *[ROOT / "examples/texts"] * 2, "-m", tiny_model, "--format", "jsonl")
    validate("compare", shifts.out.splitlines())
    changed = replace(POOL, relations=reviewed().relations[:2] + POOL.relations[2:])
    for name, document in (("ann.xlsx", POOL), ("bo.xlsx", changed)):
        write_documents(document, tmp_path / name)
    agreed = cli("agree", *tmp_path.glob("*.xlsx"), "--accept-predictions", "--json")
    validate("agree", [agreed.out])


def test_the_schemas_in_the_package_are_those_of_the_structs():
    for name, made in json_schemas().items():
        assert schema(name).schema == made


def test_a_corrected_document_is_valid():
    validate("parse", [json.dumps(document_record(reviewed()))])


@pytest.mark.parametrize("change", [{"confidence": 2}, {"type": "Obvious"}, {"arg1": {"start": 0}}])
def test_the_schema_refuses_a_wrong_relation(change):
    record = document_record(POOL)
    record["relations"][0] |= change
    assert not schema("parse").is_valid(record)


def laid_out(value, indent=""):
    """JSON with a line for each field that is described."""
    if not isinstance(value, dict) or len(json.dumps(value)) < 300:
        return json.dumps(value)
    lines = (f'{indent}  "{name}": {laid_out(value[name], indent + "  ")}' for name in value)
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


if __name__ == "__main__":
    for name, made in json_schemas().items():
        file = ROOT / f"src/explicitate/schemas/{name}.schema.json"
        file.write_text(laid_out(made) + "\n", "utf-8")
