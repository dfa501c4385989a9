"""A tiny XLM-R with seeded random weights, a gap model on it, and a parser with set weights."""

import atexit
import json
import shutil
import string
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from explicitate.core.relations import RELATION_TYPES
from explicitate.core.runtime import Runtime
from explicitate.encoders.checkpoint import Linear, write_adapter
from explicitate.encoders.spec import EncoderSpec
from explicitate.models.connectives import translations
from explicitate.models.gap.heads import Head, Heads
from explicitate.models.gap.model import EQUAL_SHARE, Parts
from explicitate.models.parser import readout as layout
from explicitate.models.parser.parser import UNTUNED, Parser, Settings
from explicitate.models.parser.readout import GAPS, MARKERS, Readout

WIDTH, DEPTH, POSITIONS = 32, 3, 514
# The frozen samples were made when the table of positions had this many rows.
_FIRST_POSITIONS = 200
SENSES = (
    "Comparison.Concession.Arg2-as-denier",
    "Comparison.Contrast",
    "Contingency.Cause.Reason",
    "Contingency.Cause.Result",
    "Expansion.Conjunction",
    "Expansion.Instantiation.Arg2-as-instance",
    "Temporal.Asynchronous.Precedence",
    "Temporal.Synchronous",
)


SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
#: The connectives that the parser with set weights knows. A capital opens a sentence.
CONNECTIVES = {
    "However": SENSES[0],
    "But": SENSES[0],
    "Tačiau": SENSES[0],
    "Therefore": SENSES[3],
    "because": SENSES[2],
}
#: The first words of a sentence that has no implicit relation to the one before.
OPENERS = {"Her ": "EntRel", "Photo": "NoRel"}


def write_encoder(folder):
    letters = "▁" + string.ascii_letters + string.digits + string.punctuation + "äöüßçğışąčėįšųūž"
    vocabulary = [(token, 0.0) for token in SPECIAL] + [(letter, -5.0) for letter in letters]
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=3))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return _saved(folder, tokenizer, _weights(len(vocabulary)))


def _saved(folder, tokenizer, weights):
    folder.mkdir(parents=True)
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {
        "model_type": "xlm-roberta",
        "vocab_size": tokenizer.get_vocab_size(),
        "hidden_size": WIDTH,
        "intermediate_size": 2 * WIDTH,
        "num_hidden_layers": DEPTH,
        "num_attention_heads": 2,
        "max_position_embeddings": POSITIONS,
        "type_vocab_size": 1,
        "pad_token_id": 1,
        "layer_norm_eps": 1e-5,
    }
    (folder / "config.json").write_text(json.dumps(config))
    save_file(weights, folder / "model.safetensors")
    return folder


def _weights(words):
    # The legacy generator's numbers are the same in every version of NumPy.
    normal = np.random.RandomState(0).normal
    tables = {"word": words, "position": _FIRST_POSITIONS, "token_type": 1}
    tensors = {
        f"embeddings.{name}_embeddings.weight": normal(size=(rows, WIDTH))
        for name, rows in tables.items()
    }
    table = "embeddings.position_embeddings.weight"
    tensors[table] = np.resize(tensors[table], (POSITIONS, WIDTH))
    square = ["self.query", "self.key", "self.value", "output.dense"]
    shapes = {f"attention.{name}": (WIDTH, WIDTH) for name in square}
    shapes |= {"intermediate.dense": (2 * WIDTH, WIDTH), "output.dense": (WIDTH, 2 * WIDTH)}
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(DEPTH)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, shape in shapes.items():
            tensors[f"{layer}.{name}.weight"] = normal(scale=0.2, size=shape)
            tensors[f"{layer}.{name}.bias"] = normal(scale=0.1, size=shape[0])
    for name in norms:
        tensors[f"{name}.LayerNorm.weight"] = normal(1, 0.1, size=WIDTH)
        tensors[f"{name}.LayerNorm.bias"] = normal(0, 0.1, size=WIDTH)
    return {f"roberta.{name}": tensor.astype(np.float32) for name, tensor in tensors.items()}


def write_adapter_for(path, *, readout=0):
    """Random changes to one matrix and one bias, and a random readout of this many columns."""
    normal, name = np.random.RandomState(2).normal, "encoder.layer.1.output.dense"
    changes = {
        f"{name}.weight.up": normal(scale=0.2, size=(WIDTH, 2)),
        f"{name}.weight.down": normal(scale=0.2, size=(2, 2 * WIDTH)),
        f"{name}.bias": normal(scale=0.1, size=WIDTH),
    }
    if readout:
        changes["readout.weight"] = normal(scale=0.3, size=(WIDTH, readout))
        changes["readout.bias"] = np.zeros(readout)
    write_adapter(changes, path)
    return str(path)


def write_parser(folder):
    """A real parser whose weights are set so that a test can foresee what it finds.

    A stop and a space end a sentence. Two adjacent sentences have an implicit relation, unless the
    second opens with one of CONNECTIVES or OPENERS. "because" joins the two halves of its sentence.
    """
    scripts = (range(0x21, 0x180), range(0x410, 0x450), "„“…雨所以我们下")
    letters = sorted({c if isinstance(c, str) else chr(c) for s in scripts for c in s} - {"¶"})
    words = [("¶" if word[0].isupper() else "") + word for word in (*CONNECTIVES, *OPENERS)]
    pieces = [*SPECIAL, *words, " ", "¶", *letters, *(f"¶{letter}" for letter in letters)]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    after_a_stop = normalizers.Replace(Regex(r"(?<=[.!?]) +"), "¶")
    tokenizer.normalizer = normalizers.Sequence([after_a_stop, normalizers.Prepend("¶")])

    # Each fact has two channels, with opposite signs, so that a layer norm only scales them.
    opens, other, first, later, place, *known = range(5 + len(words))
    kinds = [opens if piece[0] == "¶" else other for piece in pieces]
    kinds[len(SPECIAL) : len(SPECIAL) + len(words)] = known
    signed = np.kron(np.eye(WIDTH // 2), [1, -1])
    places = np.arange(POSITIONS)[:, None] - 2
    positions = signed[np.where(places[:, 0] == 1, first, later)] + places / 2e4 * signed[place]
    weights = {
        name: np.full_like(tensor, name.endswith("LayerNorm.weight"))
        for name, tensor in _weights(len(pieces)).items()
    }
    for name, table in {"word": signed[kinds], "position": positions}.items():
        weights[f"roberta.embeddings.{name}_embeddings.weight"] = table.astype("f4")
    _saved(folder, tokenizer, weights)

    readout = Readout(SENSES)
    says = readout.split(table := np.zeros((WIDTH // 2, readout.size)))
    says["sentence"][other, 0] = says["marker"][[opens, other], 0] = 12
    says["gap"][[other, *known], 0], says["gap"][first, GAPS.index("NoRel")] = 12, 30
    says["gap"][opens, GAPS.index("Implicit")] = 5
    says["keys"][place, :: layout.KEY] = 1000
    anchors = [("gap", opens, True)]
    for word, sense, channel in zip(CONNECTIVES, CONNECTIVES.values(), known):
        says["sentence"][channel, int(word[0].isupper())] = 12
        says["marker"][channel, MARKERS.index("Explicit")] = 5
        says["marked sense"][channel, SENSES.index(sense)] = 5
        anchors.append(("marked", channel, word[0].isupper()))
    for kind, channel in zip(OPENERS.values(), known[len(CONNECTIVES) :]):
        says["sentence"][channel, 1] = says["marker"][channel, 0] = 12
        says["gap"][channel, [0, GAPS.index(kind)]] = 0, 5
        anchors.append(("gap", channel, True))
    says["sentence"][opens, 1] = 12
    for anchor, channel, between in anchors:
        query, here = np.zeros((layout.POINTERS, layout.QUERY)), layout.TOKEN_BANDS // 2
        query[:4, 0] = -1, 1, -1, 1  # The first or the last word of those that the rest allows.
        by_tokens, by_sentences = np.split(query[:, layout.KEY :], [layout.TOKEN_BANDS], axis=1)
        by_tokens[:2, :here] = by_tokens[2:, here + (anchor == "marked") :] = 100
        by_sentences[:2, layout.SENTENCES_BACK - between] = 50
        by_sentences[2:, layout.SENTENCES_BACK] = 50
        says[f"{anchor} queries"][channel] = query.ravel()
    last = {"readout.weight": signed.T @ table / 32**0.5, "readout.bias": np.zeros(readout.size)}
    write_adapter(last, folder / "adapter")
    spec = EncoderSpec(str(folder), None, (1,), adapter=str(folder / "adapter"))
    return Settings(spec, SENSES, UNTUNED)


@cache
def _parser_settings():
    atexit.register(shutil.rmtree, folder := Path(tempfile.mkdtemp()))
    return write_parser(folder / "parser")


class Parsing:
    """For a model whose answers a test decides: it borrows the parser with set weights."""

    @property
    def parser(self):
        return _parser()


@cache
def _parser():
    return Parser(_parser_settings(), Runtime(threads=1))


def write_model(folder, encoder, *, at_random=False):
    """Its parser has set weights, unless it is to have adapters and find relations `at_random`."""
    normal = np.random.RandomState(1).normal
    size, units = 2 * WIDTH, 8

    def layer(inputs, outputs):
        return Linear(normal(scale=0.2, size=(inputs, outputs)), np.zeros(outputs))

    labels = {"sense": SENSES, "connective": tuple(translations()), "type": RELATION_TYPES}
    by_task = {task: Head(names, layer(size + units, len(names))) for task, names in labels.items()}
    by_task["type"].output.bias[RELATION_TYPES.index("Implicit")] = 6
    heads = Heads(np.zeros(size), np.ones(size), layer(size, units), by_task)
    spec = EncoderSpec(str(encoder), None, (2, 3))
    if at_random:
        spec = replace(spec, adapter=write_adapter_for(folder.with_suffix(".gap")))
        adapter = write_adapter_for(folder.with_suffix(".parser"), readout=Readout(SENSES).size)
        parser = Settings(replace(spec, layers=(3,), adapter=adapter), SENSES, UNTUNED)
    else:
        parser = write_parser(folder.with_suffix(".parser"))
    Parts(spec, heads, parser, EQUAL_SHARE).save(folder, about={}, card="Weights for tests.\n")
    return folder
