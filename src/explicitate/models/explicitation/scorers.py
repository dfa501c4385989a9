"""How well each connective fits a gap, according to a masked or a causal language model."""

import copy
import json
import sys
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from explicitate.core.errors import InputError, ModelError
from explicitate.core.relations import Gap, Pair
from explicitate.core.runtime import Runtime
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.pair_encoder import PairEncoder, cut_pair
from explicitate.encoders.pretrained import Pretrained, prepare_torch
from explicitate.models.explicitation.candidates import (
    as_text,
    capitalised,
    like_lengths,
    open_gap,
    padded_batches,
    spelled_after,
    with_fast_kernels,
)

MAX_TOKENS = 256
_MAX_CONNECTIVE_TOKENS = 16
# Room for the special tokens, and for text that tokenises differently once it is cut.
_SPARE_TOKENS = 16
# Part of the key of cached scores: raise it when a change here would alter them.
_VERSION = 1

#: What a masked LM reads: `Arg1 [SEP] [MASK] Arg2 [SEP]`, or the running text `Arg1 [MASK] Arg2`.
TEMPLATES = ("paper", "running")


class Scorer(PairEncoder[Pair]):
    """A pair's vector is log P(connective | pair), normalised over the connectives.

    `template` applies to a masked language model. A causal one reads Arg2 once for each connective,
    and only `arg2_tokens` of it if that is given. A run on cached scores never loads the weights.
    """

    kind: str

    def __init__(
        self,
        lm: Pretrained,
        connectives: Iterable[str],
        runtime: Runtime,
        template: str = "paper",
        arg2_tokens: int | None = None,
        max_tokens: int = MAX_TOKENS,
    ) -> None:
        if template not in TEMPLATES:
            raise InputError(f"The template is {' or '.join(TEMPLATES)}, not '{template}'.")
        prepare_torch(runtime)
        self.lm, self.connectives, self.tokenizer = lm, tuple(connectives), lm.tokenizer()
        self.key = json.dumps(["connectives", _VERSION, lm.revision, template, self.connectives])
        self.activity = f"Scoring connectives with {lm.name}"
        self._runtime, self._template, self._arg2_tokens = runtime, template, arg2_tokens
        positions = getattr(lm.settings(), "max_position_embeddings", 512)
        self._max_tokens = min(max_tokens, positions - _MAX_CONNECTIVE_TOKENS - _SPARE_TOKENS)
        self._spellings = [self._spell(connective) for connective in self.connectives]
        if unknown := [c for c, ways in zip(self.connectives, self._spellings) if not ways]:
            raise InputError(
                f"The vocabulary of {lm.name} cannot express, in {_MAX_CONNECTIVE_TOKENS} tokens "
                f"or fewer: {', '.join(unknown)}. Remove them from the list of connectives, or "
                "choose a language model that knows their language."
            )
        lm.with_weights()

    @cached_property
    def network(self) -> Any:
        return with_fast_kernels(self.lm.network(self.kind, self._runtime))

    def unload(self) -> None:
        """Free the weights until they are next needed."""
        vars(self).pop("network", None)

    def read(self, gap: Gap) -> tuple[list[Pair], bool]:
        texts, cut = open_gap(gap.pair, self.tokenizer, self._max_tokens)
        return [texts], cut

    def compute(self, inputs: list[Pair]) -> Array:
        with torch.inference_mode():
            return self._score(inputs).log_softmax(dim=1).numpy()

    @abstractmethod
    def _score(self, gaps: Sequence[Pair]) -> torch.Tensor:
        """Log-probabilities, up to a constant for each gap."""

    def _spell(self, connective: str) -> list[tuple[int, ...]]:
        """The shortest token sequences for a connective, with or without a capital and a space."""
        words = connective, capitalised(connective)
        forms = [space + word for word in words for space in ("", " ")]
        special = set(self.tokenizer.all_special_ids)
        encoded = self.tokenizer(forms, add_special_tokens=False, verbose=False)["input_ids"]
        known = {
            tuple(ids)
            for ids in encoded
            if 0 < len(ids) <= _MAX_CONNECTIVE_TOKENS and special.isdisjoint(ids)
        }
        return sorted(ids for ids in known if len(ids) == min(map(len, known)))


class MaskedScorer(Scorer):
    """The probability of a connective at the mask, added up over its spellings.

    A connective of n tokens fills n masks, so there is one pass for each length in the list.
    """

    kind, chunk = "MaskedLM", 256

    def _score(self, gaps: Sequence[Pair]) -> torch.Tensor:
        scores = torch.empty(len(gaps), len(self.connectives))
        for length in {len(ways[0]) for ways in self._spellings}:
            masks = " ".join([self.tokenizer.mask_token] * length)
            segments = [(before, f"{masks} {after}") for before, after in gaps]
            texts = segments if self._template == "paper" else [" ".join(s) for s in segments]
            for rows, batch in padded_batches(self.tokenizer, texts):
                places = [self._places(batch, i, gaps[row], length) for i, row in enumerate(rows)]
                at_masks = self._read_masks(batch, torch.tensor(places))
                for column, ways in enumerate(self._spellings):
                    if len(ways[0]) == length:
                        tokens = at_masks[:, torch.arange(length), torch.tensor(ways)]
                        scores[rows, column] = tokens.sum(dim=2).logsumexp(dim=1)
        return scores

    def _places(self, batch: Any, row: int, gap: Pair, length: int) -> list[int]:
        """Masks are found by offset, as a normaliser can turn users' text into one more mask."""
        segment, start = (1, 0) if self._template == "paper" else (0, len(gap[0]) + 1)
        step = len(self.tokenizer.mask_token) + 1
        return [batch.char_to_token(row, start + n * step + 1, segment) for n in range(length)]

    def _read_masks(self, batch: Any, places: torch.Tensor) -> torch.Tensor:
        """Log-probabilities by row, mask and token. The head runs at the masks and nowhere else."""
        rows = torch.arange(len(places))[:, None]

        def keep_masks(_module: object, _inputs: object, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[rows, places]

        with self.network.base_model.register_forward_hook(keep_masks):
            return self.network(**batch.to(self.network.device)).logits.log_softmax(dim=2).cpu()


class OneSpellingScorer(MaskedScorer):
    """Looks a connective up in the vocabulary as it is listed, with no capital and no space.

    A cased model then underrates whatever opens a sentence. This only serves to show why the
    paper's scores of such models differ from ours.
    """

    def __init__(self, usual: MaskedScorer) -> None:
        super().__init__(
            usual.lm, usual.connectives, usual._runtime, usual._template, None, usual._max_tokens
        )
        self.key = f"{self.key} in one spelling"
        self.differs = self._spellings != usual._spellings

    def _spell(self, connective: str) -> list[tuple[int, ...]]:
        return [(self.tokenizer.convert_tokens_to_ids(connective),)]


class CausalScorer(Scorer):
    """The probability of the whole of `Arg1 connective Arg2`. Arg1 is read once for all."""

    kind, chunk = "CausalLM", 4

    def read(self, gap: Gap) -> tuple[list[Pair], bool]:
        [(before, after)], cut = super().read(gap)
        (_, short), _cut = cut_pair(("", after), self.tokenizer, self._arg2_tokens or sys.maxsize)
        return [(before, short)], cut or short != after

    def candidates(self, gap: Pair) -> list[str]:
        before, after = gap
        spelled = (spelled_after(before, as_text(c, self.tokenizer)) for c in self.connectives)
        return [f"{before} {connective} {after}" for connective in spelled]

    def _score(self, gaps: Sequence[Pair]) -> torch.Tensor:
        return torch.stack([self._score_gap(gap) for gap in gaps])

    def _score_gap(self, gap: Pair) -> torch.Tensor:
        device = self.network.device
        candidates = self.tokenizer(self.candidates(gap))["input_ids"]
        # Every candidate keeps two tokens of its own, so that there is something to continue.
        alike = [len(set(tokens)) == 1 for tokens in zip(*(ids[:-2] for ids in candidates))]
        shared = max(1, [*alike, False].index(False))
        prefix = torch.tensor([candidates[0][:shared]], device=device)
        start = self.network(prefix, use_cache=True, logits_to_keep=1)
        endings = [torch.tensor(ids[shared:], device=device) for ids in candidates]
        scores = start.logits[0, -1].log_softmax(dim=0)[[int(ending[0]) for ending in endings]]
        # Each row of a batch holds a copy of Arg1's keys and values, which counts towards its size.
        for rows in like_lengths([len(ending) + shared // 8 for ending in endings]):
            # Padding follows the text, where a causal model cannot see it.
            ids = pad_sequence([endings[row][:-1] for row in rows], batch_first=True)
            cache = copy.deepcopy(start.cache)
            cache.batch_repeat_interleave(len(rows))
            for row, logits in zip(rows, self.network(ids, cache=cache, use_cache=True).logits):
                following = endings[row][1:]
                scores[row] -= cross_entropy(logits[: len(following)], following, reduction="sum")
        return scores.cpu()


def scorer_kind(lm: Pretrained) -> type[Scorer]:
    architectures = lm.config.get("architectures") or []
    if not lm.config.get("is_encoder_decoder"):
        if any(kind.endswith(("ForMaskedLM", "ForPreTraining")) for kind in architectures):
            return MaskedScorer
        if any(kind.endswith(("ForCausalLM", "LMHeadModel")) for kind in architectures):
            return CausalScorer
    raise ModelError(
        f"{lm.name} is a {' or '.join(architectures) or lm.config.get('model_type')}, which is "
        "neither a masked nor a causal language model. Choose one such as "
        "FacebookAI/roberta-base or openai-community/gpt2."
    )
