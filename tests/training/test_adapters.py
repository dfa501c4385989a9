"""The network that is trained, against the graph that runs; and the loop's resumption."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from explicitate import Gap, Relation
from explicitate.core.runtime import Runtime
from explicitate.encoders.checkpoint import Checkpoint, read_changes, write_adapter
from explicitate.encoders.graph import _weight_scales
from explicitate.encoders.onnx_encoder import OnnxEncoder
from explicitate.encoders.spec import DEBERTA_PIECES, EncoderSpec
from explicitate.encoders.vocabulary import open_vocabulary
from explicitate.models.gap.encoder import Encoder, Template
from explicitate.training.parser import network
from explicitate.training.parser.network import Network
from explicitate.training.parser.passages import Passage, as_users_write
from recipes.pair_batches import GapBatches, Lesson, gap_loss, mask_vectors

LABELS = {"sense": ("Comparison.Contrast", "Contingency.Cause.Reason")}
LESSONS = [
    (Lesson(Gap("aaa aa", "aa"), "own", {"sense": {"Comparison": 1}}), 40),
    (Lesson(Gap("zz", "zzz zz"), "own", {"sense": {"Contingency.Cause.Reason": 1}}), 40),
]


def readout(spec, ids, precision):
    return OnnxEncoder(spec, Runtime(), precision).at_tokens([ids], lambda _, output: output)[0]


def new_network(encoder, outputs=2, still=0):
    torch.manual_seed(0)
    return Network(Checkpoint(encoder), (3,), 2, outputs, still)


def test_the_graph_with_an_adapter_merged_computes_what_was_trained(tiny_encoder, tmp_path):
    trained, path = new_network(tiny_encoder, 5).eval(), tmp_path / "adapter.safetensors"
    ids, length = torch.arange(5, 45)[None], torch.tensor([30])
    with torch.no_grad():
        before = trained.readout(trained(ids, length))[0, :30].numpy()
        for parameter in (*trained.ups, *trained.shifts):
            parameter.normal_(std=0.1)
        write_adapter(trained.changes(), path)
        trained.go_on_from(read_changes(path))
        wanted = trained.readout(trained(ids, length))[0, :30].numpy()
    spec = EncoderSpec(str(tiny_encoder), None, (3,), adapter=str(path))
    found = readout(spec, np.arange(5, 35), "fp32")
    assert np.abs(found - wanted).max() < 0.002 < np.abs(found - before).max() / 20


def test_reading_only_the_masks_gives_their_vectors(tiny_encoder):
    reader = Network(Checkpoint(tiny_encoder), (2, 3), 2, 2).eval()
    ids, lengths, masks = torch.arange(5, 37).view(2, 16), torch.tensor([16, 9]), [12, 3]
    whole = reader(ids, lengths)[[0, 1], masks]
    assert torch.allclose(reader(ids, lengths, torch.tensor(masks)), whole, atol=1e-4)


def test_measured_sizes_make_the_integer_graph_more_exact(tiny_encoder, tmp_path):
    trained, ids, errors = new_network(tiny_encoder, 5).eval(), np.arange(5, 65), []
    with torch.no_grad():
        trained.shifts[4][:, 3] = 40  # One huge unit in the wide layer, as real encoders have.
    measured = trained.measured_changes(
        {"ids": torch.tensor(ids)[None], "lengths": torch.tensor([60])}
    )
    for name, changes in (("guessed", trained.changes()), ("measured", measured)):
        write_adapter(changes, tmp_path / name)
        spec = EncoderSpec(str(tiny_encoder), None, (3,), adapter=str(tmp_path / name))
        exact, found = (readout(spec, ids, p) for p in ("fp32", "int8"))
        errors.append(np.abs(found - exact).mean())
    assert errors[1] < 0.7 * errors[0]


@given(st.integers(0, 1000))
def test_no_two_neighbouring_weights_can_overflow_a_16_bit_sum(seed):
    weight = np.random.default_rng(seed).standard_t(3, size=(32, 20))
    rounded = np.rint(weight / _weight_scales(weight))
    for side in (rounded.clip(0), -rounded.clip(None, 0)):
        assert 255 * (side[::2] + side[1::2]).max() < 2**15


def taught(encoder, state=None, stop_at=None, still=0):
    template = Template(open_vocabulary(encoder / "tokenizer.json"), 64)
    batches = GapBatches(LESSONS, template, LABELS, size=4)
    learner, steps = new_network(encoder, still=still), []

    def counted(batch):
        if len(steps) == stop_at:
            raise KeyboardInterrupt
        steps.append(batch)
        return gap_loss(learner, LABELS, batch)

    network.fit(learner, batches, counted, rate=0.02, device="cpu", state=state)
    with torch.no_grad():
        answers = [learner.readout(mask_vectors(learner, batches[n])) for n in range(len(batches))]
    return learner, torch.cat(answers), len(steps)


def test_a_stopped_run_goes_on_to_the_same_weights(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(network, "_SECONDS_BETWEEN_SAVES", -1)
    _, whole, steps = taught(tiny_encoder)
    with pytest.raises(KeyboardInterrupt):
        taught(tiny_encoder, tmp_path / "state", stop_at=7)
    _, resumed, rest = taught(tiny_encoder, tmp_path / "state")
    assert rest == steps - 7 and torch.equal(resumed, whole)
    assert not list(tmp_path.iterdir())


def test_still_layers_learn_nothing_and_a_later_run_can_go_on_in_all(tiny_encoder):
    trained, answers, _ = taught(tiny_encoder, still=2)
    assert answers.argmax(1).float().mean() == 0.5
    assert all(up[2].any() and not up[:2].any() for up in trained.ups)
    assert not any(".layer.1." in name for name in trained.changes())
    later, given = new_network(tiny_encoder).eval(), (torch.arange(5, 21)[None], torch.tensor([16]))
    later.go_on_from(trained.changes())
    assert torch.equal(later(*given), trained(*given))


def test_a_prior_follows_how_often_each_lesson_is_seen(tiny_encoder):
    template = Template(open_vocabulary(tiny_encoder / "tokenizer.json"), 64)
    batches = GapBatches([(LESSONS[0][0], 29), (LESSONS[1][0], 9)], template, LABELS, size=4)
    assert batches[0]["prior"][0].exp().tolist() == pytest.approx([0.75, 0.25])


@given(st.integers(0, 10_000))
def test_offsets_follow_a_passage_into_every_form_that_users_write(seed):
    text = "It rained, so we left.\nDr. Lee stayed. He likes rain."
    relation = Relation("", "", arg1_spans=((0, 9),), arg2_spans=((14, 21),))
    passage = Passage(text, "en", (0, 23, 39), True, (relation,), "all")
    changed = as_users_write(passage, Random(seed))
    [moved], low = changed.relations, changed.text.lower()
    spans = *moved.arg1_spans, *moved.arg2_spans
    assert [low[start:end] for start, end in spans] == ["it rained", "we left"]
    assert [low[start : start + 2] for start in changed.starts] == ["it", "dr", "he"]


@pytest.fixture(scope="module")
def deberta(tmp_path_factory):
    """A folder, and its network in transformers. Distances past 8 share their rows."""
    from transformers import DebertaV2Config, DebertaV2Model

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = DebertaV2Config(
        **sizes,
        **{"vocab_size": 31, "num_hidden_layers": 2, "initializer_range": 0.2},
        **{"relative_attention": True, "position_buckets": 16, "pos_att_type": "p2c|c2p"},
        **{"norm_rel_ebd": "layer_norm", "share_att_key": True, "position_biased_input": False},
    )
    folder, model = tmp_path_factory.mktemp("deberta"), DebertaV2Model(config).eval()
    model.save_pretrained(folder)
    special = [[name, 0] for name in ("[PAD]", "[CLS]", "[SEP]", "[UNK]")]
    pieces = {"unk_id": 3, "vocab": special + [[c, -1] for c in "▁,.[]CLSabcdefghijklmnopqrs"]}
    stored = {"model": pieces, "normalizer": {"normalizers": []}}
    (folder / "tokenizer.json").write_text(json.dumps(stored))
    untrained = Network(Checkpoint(folder), (2,), 2, 32)
    untrained.readout.load_state_dict({"weight": torch.eye(32), "bias": torch.zeros(32)})
    write_adapter(untrained.changes(), adapter := folder.with_suffix(".adapter"))
    return EncoderSpec(
        str(folder), None, (2,), 40, DEBERTA_PIECES, str(adapter), as_text=True
    ), model


@pytest.mark.parametrize("length", [1, 7, 90])
def test_deberta_is_computed_as_transformers_does(deberta, length):
    (spec, model), ids = deberta, torch.randint(4, 31, (1, length))
    with torch.no_grad():
        wanted = model(ids).last_hidden_state[0].numpy()
        trained = Network(Checkpoint(Path(spec.source)), (2,), 2, 2)(ids, torch.tensor([length]))
    assert np.abs(trained[0].numpy() - wanted).max() < 0.02
    found = readout(spec, ids[0].numpy(), "fp32")
    assert np.abs(found - wanted).max() < 0.02


def test_a_pair_is_read_as_its_text_is_in_any_batch(deberta):
    spec, pairs = deberta[0], [("ab c.", f"{word} [CLS].") for word in ("de", "fg", "hijk")]
    encoder, parser = Encoder(spec, Runtime(threads=1)), OnnxEncoder(spec, Runtime())
    for pair, found in zip(pairs, encoder.encode_pairs(pairs)[0], strict=True):
        ids = parser.vocabulary.ids(" ".join(pair))
        assert min(ids) > 3
        assert np.array_equal(found, readout(spec, [1, *ids, 2], "int8")[8])


def test_rows_of_any_lengths_share_a_batch_and_keep_their_answers(deberta):
    random, encoder = np.random.default_rng(0), OnnxEncoder(deberta[0], Runtime(threads=1))
    rows = [random.integers(4, 31, length) for length in (9, 1, 30, 9, 300, 2, 17, 17)]
    assert len(encoder._batches(rows)) == 2
    assert OnnxEncoder(deberta[0], Runtime(threads=2))._batches(rows[:2]) == [[0], [1]]
    for row, found in zip(rows, encoder.at_tokens(rows, lambda _, output: output), strict=True):
        assert np.array_equal(found, readout(deberta[0], row, "int8"))
