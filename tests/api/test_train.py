import errno
import pickle
from pathlib import Path
from statistics import fmean, stdev

import pytest

import explicitate

pytestmark = pytest.mark.filterwarnings("ignore::explicitate.Notice")

CUES = {"Comparison.Contrast": "xxxxxx", "Contingency.Cause.Result": "oooooo"}
ROWS = [(f"{number}.", cue, sense) for number in range(15) for sense, cue in CUES.items()]


def test_a_data_frame_trains_a_labeller_that_can_be_copied(tiny_model, tmp_path):
    import pandas

    frame = pandas.DataFrame(ROWS, columns=["arg1", "arg2", "sense"])
    model = explicitate.train(frame, tmp_path / "mine", start=tiny_model)
    pairs = [("99.", cue) for cue in CUES.values()]
    assert isinstance(model, explicitate.Labeller)
    assert [p.sense for p in model.predict(pairs, language="en")] == list(CUES)
    assert pickle.loads(pickle.dumps(model)).predict(pairs) == model.predict(pairs)
    assert set(model.scores.to_pandas()["data"]) == {"before", "after"}


def test_rows_that_are_lists_are_one_corpus(tiny_model, tmp_path):
    model = explicitate.train(list(map(list, ROWS)), tmp_path / "mine", start=tiny_model)
    assert [p.sense for p in model.predict(("99.", cue) for cue in CUES.values())] == list(CUES)


def test_seeds_give_a_mean_and_deviation_and_the_first_is_kept(tiny_encoder, tmp_path):
    noisy = [("a" * (n % 17 + 1), str(n**5), list(CUES)[n // 3 % 2]) for n in range(300)]
    alone, both = (
        explicitate.train(noisy, tmp_path / str(n), encoder=tiny_encoder, seed=4, seeds=n).scores
        for n in (1, 2)
    )
    f1 = [row["value"] for row in both.rows if row["metric"] == "macro-F1"]
    assert ["data, dev", "macro-F1", fmean(f1), stdev(f1), min(f1), max(f1)] in both.tables[-1].rows
    assert stdev(f1) > 0 and both.tables[:-1] == alone.tables
    first, kept = (folder / "heads.safetensors" for folder in sorted(tmp_path.iterdir()))
    assert kept.read_bytes() == first.read_bytes()
    assert "Scores over seeds 4 to 5" in (tmp_path / "2" / "README.md").read_text()


@pytest.mark.parametrize("method", ["gap", "parser", "transfer", "classifier"])
@pytest.mark.parametrize("locked", [".", "mine"])
def test_a_read_only_place_is_found_first(tmp_path, monkeypatch, method, locked):
    def mkdir_unless_locked(path, *arguments, **options):
        if path.parent == tmp_path / locked:
            raise OSError(errno.EROFS, "Read-only file system")
        mkdir(path, *arguments, **options)

    (tmp_path / locked).mkdir(exist_ok=True)
    mkdir = Path.mkdir
    monkeypatch.setattr(Path, "mkdir", mkdir_unless_locked)
    with pytest.raises(explicitate.InputError, match=r"Cannot write .* is read-only"):
        explicitate.train("no-such-corpus.csv", tmp_path / "mine", method=method)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "magic"}, "`method` is one of gap, "),
        ({"epochs": 3}, "The gap method does not take `epochs`"),
        ({"seeds": 0}, "`seeds` is a whole number from 1, not 0"),
        ({"start": "base", "layers": [3]}, "`start` keeps that model's encoder"),
        ({"limits": {"gdtb": 5}}, "`limits` takes a name .* one of: data, other"),
        ({"limits": 5}, "`limits` takes a name"),
        ({"layers": 8}, "`layers` is a list"),
        ({"encoder": 8}, "`encoder` is a name or a path"),
    ],
)
def test_an_error_names_the_python_argument(tmp_path, arguments, message):
    with pytest.raises(explicitate.InputError, match=message):
        explicitate.train(ROWS, tmp_path / "mine", **arguments)
    assert not any(tmp_path.iterdir())


def test_confirmations_alone_leave_every_answer_as_it_was(tiny_model, tmp_path):
    start, pairs = explicitate.load(tiny_model), [(f"{n}.", "xo" * n) for n in range(1, 41)]
    before = start.predict(pairs)
    rows = [(*pair, said.sense) for pair, said in zip(pairs, before)]
    with pytest.warns(explicitate.Notice, match="No change did better"):
        model = explicitate.train(rows, tmp_path / "same", start=tiny_model)
    text = "It rained. We stayed in. Ann left because it was late. Her bus came."
    assert model.predict(pairs) == before
    assert model.parse(text).relations == start.parse(text).relations


def test_labels_of_mistakes_alone_are_remarked_on(tiny_model, tmp_path):
    explicitate.train(ROWS, tmp_path / "good", start=tiny_model)
    other = dict(zip(CUES, reversed(CUES)))
    rows = [{"arg1": a, "arg2": b, "pred_sense": s, "correction": other[s]} for a, b, s in ROWS]
    rows.append({"arg1": "a", "arg2": "b", "pred_sense": "Temporal", "correction": ""})
    with pytest.warns(explicitate.Notice, match="right answers blank, add accept_predictions=True"):
        explicitate.train(rows, tmp_path / "mine", start=tmp_path / "good")
