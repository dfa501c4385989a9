"""From a pair of texts to tokens, and to the vector of the token at their gap."""

import unicodedata
from dataclasses import dataclass

from explicitate.core.relations import Gap, Pair
from explicitate.core.runtime import Runtime
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.onnx_encoder import OnnxEncoder, shared_encoder
from explicitate.encoders.pair_encoder import CHARACTERS_PER_TOKEN, PairEncoder, tokens_kept
from explicitate.encoders.spec import EncoderSpec
from explicitate.encoders.torch_encoder import TorchEncoder
from explicitate.encoders.vocabulary import Vocabulary
from explicitate.models.parser.tokens import tokenise


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    gap: int
    truncated: bool


def around_the_gap(pair: Pair) -> Pair:
    """The two texts as they would stand if a connective joined them."""
    first, second = closed(pair)
    return first, _lower_initial(second)


def closed(pair: Pair) -> Pair:
    """Each text with a stop, or the first with a comma, if it has none."""
    first, second = pair
    first += "" if _is_punctuated(first) else "." if second[0].isupper() else ","
    return first, second + "." * second[-1].isalnum()


def _is_wide(letter: str) -> bool:
    """Chinese and Japanese put no space after a connective or a stop."""
    return unicodedata.east_asian_width(letter) == "W"


def _is_punctuated(text: str) -> bool:
    bare = text.rstrip("\"'”“’»«)]」』） ")
    return not bare or (unicodedata.category(bare[-1])[0] == "P" and bare[-1] != "%")


def _lower_initial(text: str) -> str:
    word = text.split(" ", 1)[0]
    if word[1:] != word[1:].lower() or word == "I" or word[:2] in ("I'", "I’"):
        return text
    # Turkish İ lowers to two code points, of which the first is the letter.
    return text[0].lower()[0] + text[1:]


class Template:
    """`<s> Arg1 <mask>, Arg2 </s>`.

    The comma makes the gap one for a connective, rather than for any word that can open a sentence.
    """

    def __init__(self, vocabulary: Vocabulary, max_tokens: int) -> None:
        self._vocabulary, self._room = vocabulary, max_tokens - 4

    def __call__(self, pair: Pair) -> Tokens:
        words, (first, second) = self._vocabulary, around_the_gap(pair)
        reach = self._room * CHARACTERS_PER_TOKEN
        left, right = words.ids(first[-reach:]), words.ids(" " + second[:reach])
        if _is_wide(second[0]) and right[:1] == [words.space]:
            del right[0]
        truncated = len(left) + len(right) > self._room or max(len(first), len(second)) > reach
        before, after = tokens_kept(len(left), len(right), self._room)
        left, right = left[len(left) - before :], right[:after]
        ids = [words.start, *left, words.mask, words.comma, *right, words.end]
        return Tokens(ids, gap=1 + len(left), truncated=truncated)


class TextTemplate:
    """The pair as a parser meets it in a text. Its gap is at the first word of Arg2."""

    def __init__(self, vocabulary: Vocabulary, max_tokens: int) -> None:
        self._vocabulary, self._room = vocabulary, max_tokens - 2

    def __call__(self, pair: Pair) -> Tokens:
        words, (first, second) = self._vocabulary, closed(pair)
        reach = self._room * CHARACTERS_PER_TOKEN
        left = first[-reach:] + " " * (not _is_wide(second[0]))
        tokens = tokenise(text := left + second[:reach], [(0, len(text))], words)
        ids = tokens.ids.tolist()
        start = min(tokens.at(len(left)), len(ids) - 1)
        gap = start + int(tokens.wordlike[start:].argmax())
        before, after = tokens_kept(gap, len(ids) - gap, self._room)
        truncated = len(ids) > self._room or max(len(first), len(second)) > reach
        kept = ids[gap - before : gap + after]
        return Tokens([words.start, *kept, words.end], 1 + before, truncated)


#: A row of tokens, and the place of its gap.
Row = tuple[tuple[int, ...], int]


class Encoder(PairEncoder[Row]):
    """A pair's vector is its mask's at the chosen layers, or the parser's readout at its gap."""

    def __init__(self, spec: EncoderSpec, runtime: Runtime, precision: str | None = None) -> None:
        self._encoder: OnnxEncoder | TorchEncoder
        if spec.engine == "torch":
            self._encoder = TorchEncoder(spec, runtime)
        elif precision:
            self._encoder = OnnxEncoder(spec, runtime, precision)
        else:
            self._encoder = shared_encoder(spec, runtime)
        self.spec, self.precision = spec, self._encoder.precision
        self.key = f"gap {spec.engine} {spec.key(self.precision)}"
        template = TextTemplate if spec.as_text else Template
        self.tokenise = template(self._encoder.vocabulary, spec.max_tokens)

    def read(self, gap: Gap) -> tuple[list[Row], bool]:
        tokens = self.tokenise(gap.pair)
        return [(tuple(tokens.ids), tokens.gap)], tokens.truncated

    def compute(self, inputs: list[Row]) -> Array:
        return self._encoder.at_places([ids for ids, _ in inputs], [gap for _, gap in inputs])
