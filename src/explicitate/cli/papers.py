"""`probe`, `compose` and `reproduce`: the two papers' methods and experiments."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any

from typer import Argument, Option

import explicitate
from explicitate.api.findings import Report
from explicitate.cli import options
from explicitate.cli.reports import Destination, Figure, ReportFormat, check_outputs
from explicitate.cli.terminal import note
from explicitate.core.messages import notify
from explicitate.io.corpora.formats import read_corpus

Connectives = Annotated[
    str,
    Option(
        help="paper (65 of one word), paper+purpose (and 'in order'), pdtb (96, some of several "
        "words), or a file: a word list (.txt), a table with the columns connective, sense and "
        "count, or a DiMLex lexicon (.xml)."
    ),
]
Classifier = Annotated[
    str | None,
    Option(help="A folder that `train explicit` wrote. Default: each connective's sense counts."),
]
Template = Annotated[
    str,
    Option(help="What a masked LM reads: paper (Arg1 [SEP] [MASK] Arg2) or running (no [SEP])."),
]
Prior = Annotated[
    str | None,
    Option(
        metavar="CORPUS",
        help="Divide each connective's probability by its mean on this corpus's training pairs, "
        "or on a table of pairs, which needs no labels.",
    ),
]
LanguageModels = Annotated[
    list[str] | None,
    Option(
        "--lm",
        help="A masked or causal LM: a hub id, a folder, the paper's name for it, or paper for "
        "its twelve. Repeat the flag for more.",
    ),
]
Sample = Annotated[int | None, Option(min=1, help="Use a seeded sample of so many test relations.")]
CausalTokens = Annotated[
    int | None, Option(min=1, help="A causal LM reads only so many tokens of Arg2.")
]


reproduce = options.Commands(
    "Run a paper's experiments, and set the results beside the published ones."
)

_OF_THE_COMMAND = ("output", "report_format", "as_json", "quiet")


def study_arguments(flags: Mapping[str, Any]) -> dict[str, Any]:
    """A study's flags are named as its arguments are. One that is not given keeps its default."""
    return {k: v for k, v in flags.items() if k not in _OF_THE_COMMAND and v not in (None, [])}


def write_study(
    study: Callable[..., Report], flags: Mapping[str, Any], *inputs: str | None
) -> None:
    output, figure = flags["output"], flags["figure"]
    check_outputs([output, figure], inputs)
    destination = Destination(output, flags["report_format"], flags["as_json"], flags["force"])
    report = study(**study_arguments(flags))
    first, *others = report.tables
    if output and figure and figure.parent == output.parent:
        first = replace(first, figure=figure.name)
    destination.write([first, *others], report.record)


def probe(
    source: Annotated[
        str, Argument(metavar="CORPUS", help="A corpus with inserted connectives and senses.")
    ],
    lms: LanguageModels = None,
    split: Annotated[
        str | None, Option(help="A split, or all. Default: test, where there is one.")
    ] = None,
    connectives: Connectives = "paper",
    classifier: Classifier = None,
    template: Template = "paper",
    prior: Prior = None,
    sample: Sample = None,
    causal_tokens: CausalTokens = None,
    figure: Figure = None,
    output: options.Output = None,
    report_format: ReportFormat = None,
    as_json: options.Json = False,
    corpus_format: options.CorpusFormat = None,
    split_scheme: options.SplitScheme = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    device: options.Device = "cpu",
    threads: options.Threads = None,
) -> None:
    """Compare language models by the connectives that they put in a corpus's gaps."""
    flags = dict(locals())
    reading = {name: flags.pop(name) for name in ("corpus_format", "split_scheme", "encoding")}
    corpus = read_corpus(flags.pop("source"), **reading)
    write_study(explicitate.probe, {"corpus": corpus, **flags}, source, connectives, prior)


def compose(
    output: options.OutputFolder,
    lm: Annotated[
        str, Option("--lm", help="A masked or causal LM: a hub id, a folder or the paper's name.")
    ] = "RoBERTa-base",
    connectives: Connectives = "paper",
    classifier: Classifier = None,
    rule: Annotated[str, Option(help="marginal (every connective votes) or top-1.")] = "marginal",
    template: Template = "paper",
    prior: Prior = None,
    exact: Annotated[
        bool,
        Option("--exact", help="Classify every connective, even once the label is settled."),
    ] = False,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    device: options.Device = "cpu",
    threads: options.Threads = None,
) -> None:
    """Make an explicitation model from a language model, connectives and a classifier."""
    explicitate.compose(output, **study_arguments(locals()))
    notify(f"Wrote {output}. Use it with --model {output}")


@reproduce.command("2019")
def reproduce_2019(
    pdtb2: Annotated[str | None, Option(help="PDTB 2, for Table 3.")] = None,
    pdtb3: Annotated[str | None, Option(help="PDTB 3, for Tables 4 and 5.")] = None,
    tdb: Annotated[str | None, Option(help="The Turkish Discourse Bank, for Table 5.")] = None,
    gdtb: Annotated[str, Option(help="GDTB, which otherwise stands in for the PDTB.")] = "gdtb",
    second: Annotated[
        list[str] | None, Option(help="A stand-in for TDB. Default: ted-cdb and pcc.")
    ] = None,
    ted_mdb: Annotated[str, Option(help="TED-MDB, the test set.")] = "ted-mdb",
    encoder: options.SentenceEncoder = None,
    runs: Annotated[int, Option(min=2, help="Runs of each classifier.")] = 100,
    epochs: options.MostEpochs = 100,
    models: Annotated[
        list[str] | None,
        Option("--model", "-m", help="A model to add a row for, or none. Default: base and large."),
    ] = None,
    output: options.Output = None,
    figure: Figure = None,
    report_format: ReportFormat = None,
    as_json: options.Json = False,
    seed: options.Seed = 0,
    force: options.Force = False,
    device: options.Device = "cpu",
    threads: options.Threads = None,
) -> None:
    """Zero-shot transfer: Tables 2 to 5, on TED-MDB's seven languages. It resumes if killed.

    With -o, the runs' spread is drawn beside the report, as a .png.
    """
    figure = figure or (output and output.with_suffix(".png"))
    write_study(
        explicitate.reproduce_2019, locals(), pdtb2, pdtb3, tdb, gdtb, *(second or []), ted_mdb
    )


@reproduce.command("2021")
def reproduce_2021(
    pdtb2: Annotated[
        str | None, Option(metavar="PATH", help="PDTB 2, for the original protocol.")
    ] = None,
    gdtb: Annotated[
        str, Option(metavar="PATH", help="GDTB, which otherwise stands in for it.")
    ] = "gdtb",
    biodrb: Annotated[
        str, Option(metavar="PATH", help="BioDRB, or none to leave out Table 4.")
    ] = "biodrb",
    lms: LanguageModels = None,
    preset: Annotated[
        str | None, Option(help="paper, short or small. Default: paper with --pdtb2, else small.")
    ] = None,
    encoder: options.TunedEncoder = None,
    runs: Annotated[int, Option(min=1, help="Seeds of the classifiers.")] = 4,
    sample: Sample = None,
    causal_tokens: CausalTokens = None,
    full_biodrb: Annotated[
        bool,
        Option("--full-biodrb", help="Score every LM on all of BioDRB, not just the best masked."),
    ] = False,
    models: Annotated[
        list[str] | None,
        Option("--model", "-m", help="A model to add a row for, or none. Default: distant."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the expected time and downloads, and stop.")
    ] = False,
    output: options.Output = None,
    figure: Figure = None,
    report_format: ReportFormat = None,
    as_json: options.Json = False,
    seed: options.Seed = 0,
    force: options.Force = False,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    quiet: options.Quiet = False,
) -> None:
    """Explicitation: Tables 2 to 4 for the paper's LMs, or those of --lm. It resumes if killed.

    With -o, our scores and the published are drawn beside the report, as a .png.
    """
    figure = figure or (output and output.with_suffix(".png"))
    flags = dict(locals())
    if dry_run or not quiet:
        note(explicitate.reproduce_2021(**study_arguments(flags | {"dry_run": True})).summary)
    if not dry_run:
        write_study(explicitate.reproduce_2021, flags, pdtb2, gdtb, biodrb)
