"""`evaluate` and `stats`: scores on a corpus, and what it holds."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from explicitate.api.shared_tasks import implied_task
from explicitate.cli import options
from explicitate.cli.options import ModelChoice
from explicitate.cli.reports import Destination, ReportFormat, check_outputs
from explicitate.cli.terminal import print_json, print_table, say
from explicitate.io.corpora.formats import read_corpus
from explicitate.io.corpora.splits import count_relations
from explicitate.io.files import user_path


@dataclass(frozen=True)
class Scoring:
    """The flags that say what is scored. Each is an argument of `evaluate`."""

    split: Annotated[
        str | None, Option(help="A split, a TED-MDB language, or all. Default: test, if any.")
    ] = None
    level: Annotated[int, Option(min=1, max=3, help="The level of the senses.")] = 1
    labels: Annotated[
        str | None,
        Option(help="A label set: 4-way, 11-way, 14-way, disrpt, conll2016 or one-against-rest."),
    ] = None
    rule: Annotated[
        str, Option(help="Which of a relation's several senses is right: first or any.")
    ] = "first"
    types: Annotated[
        list[str] | None, Option("--type", help="A relation type, or all. Default: implicit.")
    ] = None
    dev: Annotated[
        list[str] | None, Option(help="A corpus whose dev split sets one-against-rest thresholds.")
    ] = None
    context: Annotated[
        bool, Option("--context", help="Show the model the neighbouring sentences too.")
    ] = False
    from_text: Annotated[
        bool, Option("--from-text", help="Parse the raw text, and score what is found.")
    ] = False
    seed: options.Seed = 0


def evaluate(
    command: Context,
    corpus: options.Source,
    choice: ModelChoice,
    reading: options.CorpusChoice,
    scoring: Scoring,
    predictions: Annotated[
        Path | None, Option(help="Score this table of any system's answers, not a model.")
    ] = None,
    against: Annotated[
        str | None, Option(help="A second model or file of predictions, for a paired test.")
    ] = None,
    official: Annotated[
        str | None,
        Option(help="Score a shared task's files by its own rules: disrpt or conll2016."),
    ] = None,
    save_predictions: Annotated[
        Path | None, Option(help="Write each relation with its answer to this table.")
    ] = None,
    output: options.Output = None,
    report_format: ReportFormat = None,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Score a model or a file of predictions, with intervals, baselines and a signature."""
    from explicitate.api import evaluation

    check_outputs([output, save_predictions], [corpus, predictions, against, *(scoring.dev or [])])
    destination = Destination(output, report_format, as_json, force)
    official = official or implied_task(corpus, predictions)
    gold = corpus if official else read_corpus(corpus, **reading.keywords)
    named = getattr(command.get_parameter_source("model"), "name", "") == "COMMANDLINE"
    second_model = against and not user_path(against).is_file()
    result = evaluation.evaluate(
        gold,
        choice.load if named or not predictions else None,
        predictions=predictions,
        against=choice.instead(against).load if against and second_model else against,
        save_predictions=save_predictions,
        force=force,
        official=official,
        encoding=reading.encoding,
        **vars(scoring),
    )
    destination.write(result.tables, asdict(result))


def stats(
    corpus: options.Source,
    reading: options.CorpusChoice,
    as_json: options.Json = False,
) -> None:
    """Count a corpus's relations by type and class, and those dropped by reason."""
    read = read_corpus(corpus, **reading.keywords)
    counts = count_relations(read)
    if as_json:
        print_json({"format": read.format, "parts": counts, "dropped": read.dropped})
        return
    say(f"{read.name} ({read.format} format): {len(read.relations):,} relations, by first sense")
    classes = list(next(iter(counts.values()))["implicit"])
    rows = [
        [kind, part, *map(by_class.get, classes), sum(by_class.values())]
        for kind in dict.fromkeys(kind for types in counts.values() for kind in types)
        for part, types in counts.items()
        if any((by_class := types.get(kind, {})).values())
    ]
    print_table(["Type", "Part", *classes, "Total"], rows)
    say(f"Dropped: {_listed(read.dropped) or 'nothing'}")
    if read.splits and "all" in counts:
        say(f"In a split: {_listed(Counter(r.split for r in read.relations if r.split))}")
    say(f"Licence: {read.licence}")
    if read.test_only:
        say("This corpus is for testing only.")


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
