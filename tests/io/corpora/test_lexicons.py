import pytest

from explicitate.core.errors import InputError
from explicitate.core.messages import Notice
from explicitate.io.corpora.lexicons import Entry, read_lexicon


def read(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_lexicon(tmp_path / name)


def entry(word, *senses, parts=None, kind="single", also=""):
    spelled = "".join(f'<part type="{kind}">{part}</part>' for part in parts or [word])
    uses = "".join(f"<sem><pdtb3_relation {sense}/></sem>" for sense in senses)
    other = also and f'<orth canonical="0"><part>{also}</part></orth>'
    return f'<entry>{other}<orth canonical="1">{spelled}</orth><syn>{uses}</syn></entry>'


DIMLEX = "<dimlex>{}</dimlex>".format(
    entry("Sodass", 'sense="cause-result" freq="7"', 'sense="synchronous" freq="0"', also="so daß")
    + entry("doch", 'sense="COMPARISON:Concession:Arg2-as-denier"', 'sense="grumbling"')
    + entry("also", 'sense="specification-arg1-as-detail"', 'sense="Temporal:Syncrony"')
    + entry("", 'sense="conjunction"', parts=["weder", "noch"])
    + entry("ken", 'sense="synchronous"', kind="suffixal")
    + entry("hm", 'sense=""')
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_word_list_has_parts_and_suffixes(tmp_path, encoding):
    assert read(tmp_path, "a.txt", "İse \r\n\r\nNot  only ... but\r\n越…越…\r\n-ken", encoding) == [
        Entry((("ise",),), {}),
        Entry((("not only", "but"),), {}),
        Entry((("越", "越"),), {}),
        Entry((("ken",),), {}, suffix=True),
    ]


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ";"), ("a.tsv", "\t"), ("a.txt", "\t")])
def test_a_table_gives_senses_and_counts(tmp_path, name, separator):
    text = "Connective|Sense|Count\nbet|contrast|3\njei..tai|Temporal.Synchrony|\nnes||\n"
    assert read(tmp_path, name, text.replace("|", separator)) == [
        Entry((("bet",),), {"Comparison.Contrast": 3}),
        Entry((("jei", "tai"),), {"Temporal.Synchronous": 1}),
        Entry((("nes",),), {}),
    ]


def test_dimlex_keeps_every_entry_and_reads_senses_in_every_spelling(tmp_path):
    with pytest.warns(Notice, match="not the PDTB's: grumbling"):
        entries = read(tmp_path, "de.xml", DIMLEX)
    assert entries == [
        Entry((("sodass",), ("so daß",)), {"Contingency.Cause.Result": 7}),
        Entry((("doch",),), {"Comparison.Concession.Arg2-as-denier": 1}),
        Entry((("also",),), {"Expansion.Level-of-detail.Arg1-as-detail": 1, "Temporal": 1}),
        Entry((("weder", "noch"),), {"Expansion.Conjunction": 1}),
        Entry((("ken",),), {"Temporal.Synchronous": 1}, suffix=True),
        Entry((("hm",),), {}),
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "\n...\n", "has no connectives"),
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
