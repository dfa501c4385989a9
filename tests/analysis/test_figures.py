from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

import explicitate as ex
from explicitate.analysis import figures
from tests.analysis.test_count import TEXTS

pytestmark = pytest.mark.filterwarnings("ignore:An interval from only")


def test_the_dots_and_lines_are_the_rates_and_intervals_in_grey(tmp_path):
    counts = ex.count(TEXTS, by="genre")
    [axes] = counts.figure(tmp_path / "rates.png").figure.axes
    news = [row for row in counts if row["genre"] == "news"]
    assert list(axes.lines[0].get_xdata()) == [row["per_1000"] for row in news]
    ends = [tuple(line[:, 0]) for line in axes.collections[0].get_segments()]
    assert ends == [(row["per_1000_low"], row["per_1000_high"]) for row in news]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["news", "story"]
    assert np.ptp(imread(tmp_path / "rates.png")[..., :3], axis=2).max() == 0


@pytest.mark.parametrize(("name", "start"), [("f.pdf", b"%PDF"), ("f.SVG", b"<?xml")])
def test_a_name_is_never_markup_and_a_file_is_the_same_each_time(tmp_path, name, start):
    texts = [replace(text, meta={"genre": "_$\\frac$ --> <b>"}) for text in TEXTS]
    drawn = []
    for _ in range(2):
        chart = ex.count(texts, by="genre").figure(tmp_path / name)
        drawn.append((tmp_path / name).read_bytes())
    assert drawn[0] == drawn[1]
    assert drawn[0].startswith(start)
    assert b"<b>" not in drawn[0]
    assert chart.figure.axes[0].get_legend().get_texts()[0].get_text().startswith("_$\\frac$")


def test_groups_with_long_names_get_a_line_each():
    texts = [replace(t, meta={"genre": t.meta["genre"] * 9, "source": "s" * 40}) for t in TEXTS]
    [axes] = ex.count(texts, by=["genre", "source"]).figure().figure.axes
    assert [text.get_text()[:4] for text in axes.get_legend().get_texts()] == ["news", "stor"]


def test_a_matrix_has_each_count_in_its_cell():
    chart = figures.matrix(figures.Matrix("one", "two", [("a", "b", 3), ("b", "b", 1200)]))
    cells = {text.get_position(): text.get_text() for text in chart.figure.axes[0].texts}
    assert cells == {(0.5, 0.5): "0", (1.5, 0.5): "3", (0.5, 1.5): "0", (1.5, 1.5): "1,200"}
    assert chart._repr_png_().startswith(b"\x89PNG")


def test_a_letter_that_no_font_has_is_named():
    with pytest.warns(ex.Notice, match="No font on this computer has '𰀀'"):
        figures.Chart(["Ж𰀀"], 1, 1)


def test_too_many_groups_are_refused():
    texts = [replace(TEXTS[0], id=str(n)) for n in range(9)]
    with pytest.raises(ex.InputError, match="1 to 8 groups"):
        ex.count(texts, by="document").figure()
