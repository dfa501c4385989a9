"""How sure a parser must be to report a relation, chosen on dev documents."""

from collections.abc import Mapping, Sequence

from explicitate.core.documents import Document
from explicitate.core.messages import task
from explicitate.evaluation.parser_scoring import score_parser
from explicitate.evaluation.results import ParserScore
from explicitate.models.parser.learned import Parser
from explicitate.models.parser.reading import readings
from explicitate.models.parser.selecting import every_relation
from explicitate.models.parser.senses import by_parser_alone

_TRIED = (0.25, 0.3, 0.4, 0.5, 0.6)


def choose_thresholds(
    parser: Parser, gold: Sequence[Document]
) -> tuple[dict[str, float], ParserScore]:
    """Each in turn, with the score that they give. The senses are the parser's alone."""
    bare = [Document(each.id, each.text, language=each.language) for each in gold]
    with task("Choosing thresholds") as advance:
        read = list(readings(parser, bare, None, advance))

    def score(thresholds: Mapping[str, float]) -> ParserScore:
        chosen = ((d, every_relation(d, found.candidates, thresholds)) for d, found in read)
        return score_parser(gold, (by_parser_alone(*c, parser.readout.senses) for c in chosen))

    best = dict(parser.thresholds)
    for name in best:
        nearest_first = sorted(_TRIED, key=lambda value: abs(value - best[name]))
        best[name] = max(nearest_first, key=lambda value: _merit(score(best | {name: value})))
    return best, score(best)


def _merit(score: ParserScore) -> float:
    return score.connectives.f1 + score.arguments.f1 + score.labelled.f1 + score.entrel.f1 / 2
