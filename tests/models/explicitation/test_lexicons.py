import pytest

from explicitate.core.errors import InputError
from explicitate.core.messages import noticing
from explicitate.training.explicitation.composing import choose_lexicon


def read(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return choose_lexicon(str(tmp_path / name))


def entry(word, *senses, parts=None, kind="single"):
    spelled = "".join(f'<part type="{kind}">{part}</part>' for part in parts or [word])
    uses = "".join(f"<sem><pdtb3_relation {sense}/></sem>" for sense in senses)
    return f'<entry word="{word}"><orth canonical="1">{spelled}</orth><syn>{uses}</syn></entry>'


def test_the_named_lists():
    assert len(choose_lexicon("Paper").connectives) == 65
    assert list(choose_lexicon("paper+purpose").connectives)[65:] == ["in order"]
    assert "on the other hand" in choose_lexicon("pdtb").connectives


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_word_list_takes_its_senses_from_pdtb(tmp_path, encoding):
    found = read(tmp_path, "words.txt", "Thus \r\n\r\nin  sum\r\nthus\r\nİse", encoding).connectives
    assert found == {
        "thus": {"Contingency.Cause.Result": 112},
        "in sum": {"Expansion.Level-of-detail.Arg1-as-detail": 2},
        "ise": {},
    }


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ";"), ("a.tsv", "\t"), ("a.txt", "\t")])
def test_a_table_gives_senses_and_counts(tmp_path, name, separator):
    text = "Connective|Sense|Count\nbet|contrast|3\nBet|Temporal.Synchrony|\nnes|reason|2\n"
    assert read(tmp_path, name, text.replace("|", separator)).connectives == {
        "bet": {"Comparison.Contrast": 3, "Temporal.Synchronous": 1},
        "nes": {"Contingency.Cause.Reason": 2},
    }


def test_dimlex_senses_are_read_in_every_spelling_and_what_is_left_out_is_named(tmp_path):
    entries = [
        entry("Weil", 'sense="cause-reason" freq="7"', 'sense="synchronous" freq="0"'),
        entry("doch", 'sense="COMPARISON:Concession:Arg2-as-denier"', 'sense="grumbling"'),
        entry("also", 'sense="specification-arg1-as-detail"', 'sense="Temporal:Syncrony"'),
        entry("weder noch", 'sense="conjunction"', parts=["weder", "noch"]),
        entry("-ken", 'sense="synchronous"', kind="suffixal"),
        entry("hm", 'sense=""'),
    ]
    with noticing((notes := []).append):
        lexicon = read(tmp_path, "de.xml", f"<dimlex>{''.join(entries)}</dimlex>")
    assert lexicon.connectives == {
        "weil": {"Contingency.Cause.Reason": 7},
        "doch": {"Comparison.Concession.Arg2-as-denier": 1},
        "also": {"Expansion.Level-of-detail.Arg1-as-detail": 1, "Temporal": 1},
    }
    named = [note.rpartition(": ")[2] for note in notes]
    assert named == ["grumbling.", "weder ... noch, -ken.", "hm."]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "and\n", "has 1 usable connectives"),
        ("a.xml", "<dimlex>", "is not XML"),
        ("a.csv", "connective,sense\nbet,contrast\nnes,why\n", "line 3: 'why' is not a PDTB"),
        ("a.csv", "connective,sense,count\nbet,contrast,nan\n", "line 2: the count is 'nan'"),
        ("a.csv", "connective,sense,count\nbet,contrast,3\nTotal,,3\n", "line 3: '' is not"),
        ("a.csv", "connective,sense\n,contrast\n", "line 2 has no connective"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


@pytest.mark.real_corpus
@pytest.mark.filterwarnings("ignore::explicitate.Notice")
def test_every_published_lexicon_covers_the_four_classes(data):
    paths = sorted((data / "lexicons").glob("*/*.xml"))
    assert len(paths) >= 15
    for path in paths:
        connectives = choose_lexicon(str(path)).connectives
        classes = {sense.partition(".")[0] for senses in connectives.values() for sense in senses}
        assert len(connectives) > 40 and len(classes) == 4, path
