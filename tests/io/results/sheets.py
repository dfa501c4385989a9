"""A table as rows of text, to edit as a person does."""

import csv

from explicitate.core.messages import noticing
from explicitate.io.tables.formats import open_table


def rows_of(file):
    with noticing(lambda _: None), open_table(file, required=()) as table:
        return [{"correction": ""} | {c: row.text(c) for c in table.columns} for row in table]


def saved(file, rows):
    """`correction` stands where a person would add it: after the columns that we wrote."""
    names = sorted(dict.fromkeys(name for row in rows for name in row), key="correction".__eq__)
    with file.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.DictWriter(stream, names)
        writer.writeheader()
        writer.writerows(rows)
    return file
