"""From a pair of texts to the tokens `<s> Arg1 <mask>, Arg2 </s>`, and to the mask's vector.

The comma makes the gap one for a connective, rather than for any word that can open a sentence.
"""

import unicodedata
from dataclasses import dataclass

from explicitate.core.relations import Gap, Pair
from explicitate.core.runtime import Runtime
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.onnx_encoder import OnnxEncoder
from explicitate.encoders.pair_encoder import CHARACTERS_PER_TOKEN, PairEncoder, tokens_kept
from explicitate.encoders.spec import EncoderSpec
from explicitate.encoders.torch_encoder import TorchEncoder
from explicitate.encoders.vocabulary import Vocabulary


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    gap: int
    truncated: bool


def around_the_gap(pair: Pair) -> Pair:
    """The two texts as they would stand if a connective joined them."""
    second = pair[1] + "." * pair[1][-1].isalnum()
    return closed(pair), _lower_initial(second)


def closed(pair: Pair) -> str:
    """The first text, with a stop or a comma if it has none."""
    first, second = pair
    return first if _is_punctuated(first) else first + ("." if second[0].isupper() else ",")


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
    def __init__(self, vocabulary: Vocabulary, max_tokens: int) -> None:
        self._vocabulary, self._room = vocabulary, max_tokens - 4

    def __call__(self, pair: Pair) -> Tokens:
        words, (first, second) = self._vocabulary, around_the_gap(pair)
        reach = self._room * CHARACTERS_PER_TOKEN
        left, right = words.ids(first[-reach:]), words.ids(" " + second[:reach])
        if unicodedata.east_asian_width(second[0]) == "W" and right[:1] == [words.space]:
            del right[0]  # Chinese and Japanese put no space after a connective.
        truncated = len(left) + len(right) > self._room or max(len(first), len(second)) > reach
        before, after = tokens_kept(len(left), len(right), self._room)
        left, right = left[len(left) - before :], right[:after]
        ids = [words.start, *left, words.mask, words.comma, *right, words.end]
        return Tokens(ids, gap=1 + len(left), truncated=truncated)


#: A row of tokens, and the place of its mask.
Masked = tuple[tuple[int, ...], int]


class Encoder(PairEncoder[Masked]):
    """A pair's vector is its mask's at the chosen layers, end to end."""

    def __init__(self, spec: EncoderSpec, runtime: Runtime, precision: str | None = None) -> None:
        self._encoder: OnnxEncoder | TorchEncoder = (
            TorchEncoder(spec, runtime)
            if spec.engine == "torch"
            else OnnxEncoder(spec, runtime, precision)
        )
        self.spec, self.precision, self.size = spec, self._encoder.precision, self._encoder.size
        self.key = f"gap {spec.engine} {spec.key(self.precision)}"
        self.tokenise = Template(self._encoder.vocabulary, spec.max_tokens)

    def read(self, gap: Gap) -> tuple[list[Masked], bool]:
        tokens = self.tokenise(gap.pair)
        return [(tuple(tokens.ids), tokens.gap)], tokens.truncated

    def compute(self, inputs: list[Masked]) -> Array:
        return self._encoder.at_masks([ids for ids, _ in inputs], [mask for _, mask in inputs])
