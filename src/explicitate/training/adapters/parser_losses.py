"""How far a parser is from the known answers."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from explicitate.models.parser import readout as layout
from explicitate.models.parser.readout import ANCHORS, Readout
from explicitate.training.adapters.loop import Batch
from explicitate.training.adapters.network import Network
from explicitate.training.adapters.parser_batches import TAGS

Parts = dict[str, Tensor]

# Every loss is a sum, divided by about the number of relations in a window.
_RELATIONS = 12
_POINTER_WEIGHT = 0.5


def parser_loss(network: Network, readout: Readout, batch: Batch) -> Tensor:
    parts = read(network, readout, batch)
    loss = torch.stack([_summed(parts[name], batch[name]) for name in TAGS]).sum()
    for kind in ANCHORS:
        anchors = batch[f"{kind} anchors"]
        pointed = _pointed(parts, kind, anchors, batch["wordlike"])
        loss += _POINTER_WEIGHT * _summed(pointed, batch[f"{kind} ends"])
        senses = at(parts[f"{kind} sense"], anchors).log_softmax(-1)
        loss -= (batch[f"{kind} senses"] * senses).sum()
    return loss / (_RELATIONS * len(batch["ids"]))


def read(network: Network, readout: Readout, batch: Batch) -> Parts:
    output = network.readout(network(batch["ids"], batch["lengths"])).float()
    return dict(
        zip(readout.columns, output.split([c.stop - c.start for c in readout.columns.values()], -1))
    )


def at(values: Tensor, anchors: Tensor) -> Tensor:
    return values.gather(1, anchors[..., None].expand(-1, -1, values.shape[-1]))


def _pointed(parts: Parts, kind: str, anchors: Tensor, wordlike: Tensor) -> Tensor:
    """Rows by anchors by pointers by tokens: what the decoder works out for one anchor."""
    queries = at(parts[f"{kind} queries"], anchors).unflatten(-1, (layout.POINTERS, -1))
    keys = parts["keys"].unflatten(-1, (layout.POINTERS, -1))
    content, by_distance = queries[..., : layout.KEY], queries[..., layout.KEY :]
    sentences = parts["sentence"].argmax(-1).cumsum(-1)
    apart = sentences[:, None] - sentences.gather(1, anchors)[..., None]
    apart = apart.clip(-layout.SENTENCES_BACK, layout.SENTENCES_ON) + layout.SENTENCES_BACK
    distance = torch.arange(keys.shape[1], device=keys.device) - anchors[..., None]
    bands = _bands(keys.device)[distance]
    chosen = torch.zeros(*bands.shape, by_distance.shape[-1], device=keys.device)
    chosen.scatter_(-1, torch.stack([bands, layout.TOKEN_BANDS + apart], -1), 1)
    odds = torch.einsum("rapk,rtpk->rapt", content, keys).float() / layout.KEY**0.5
    odds = odds + torch.einsum("rapd,ratd->rapt", by_distance, chosen)
    return odds.masked_fill(wordlike[:, None, None] == 0, -1e4)


@cache
def _bands(device: torch.device) -> Tensor:
    return torch.as_tensor(layout.BAND_OF, device=device)


def _summed(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, -2), targets.flatten(), reduction="sum")
