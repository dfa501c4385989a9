import json
from dataclasses import replace

import pytest

import explicitate as ex
from tests.analysis.made import AND, CAUSE, CONTRAST, by_label, fill, rows_of, text_of
from tests.io.documents.samples import ALL, POOL, SUFFIX, document

pytestmark = pytest.mark.filterwarnings(
    "ignore:An interval from only", "ignore:A group of one", "ignore:The texts are in several"
)

TEXTS = [
    text_of("a", [CAUSE, CAUSE, AND], genre="news"),
    text_of("b", [CAUSE, CAUSE, CAUSE, CAUSE, CONTRAST], genre="news"),
    text_of("c", [AND, AND, CAUSE], genre="story"),
    text_of("d", [AND], genre="story"),
]


@pytest.fixture
def result(tmp_path):
    ex.write_documents(TEXTS, path := tmp_path / "result.jsonl")
    return path


def test_each_document_has_a_tidy_row_for_each_class_even_for_none(cli, result):
    outcome = cli("count", result, "--by", "document", "--format", "jsonl")
    rows = [json.loads(line) for line in outcome.out.splitlines()]
    names = ("label", "count", "words", "per_1000", "per_1000_low")
    assert [tuple(map(row.get, names)) for row in rows if row["document"] == "a"] == [
        ("Comparison", 0, 20, 0, None),
        ("Contingency", 2, 20, 100, None),
        ("Expansion", 1, 20, 50, None),
        ("Temporal", 0, 20, 0, None),
    ]
    assert len(rows) == 16


def test_two_groups_are_compared():
    rows = ex.count(TEXTS, by="Genre")
    news = by_label(rows, Genre="news")["Contingency"]
    assert (news["count"], news["words"], news["per_1000"], news["share"]) == (6, 50, 120, 0.75)
    assert news["per_1000_low"] < 120 < news["per_1000_high"]
    assert (news["sentences"], news["per_100_sentences"], news["compared"]) == (10, 60, "per_1000")
    assert (news["documents"], news["documents_with"]) == (2, 2)
    assert news["dispersion"] == pytest.approx(4 / 6 - 30 / 50)
    assert news["log_ratio"] == pytest.approx(1.847997)
    assert news["log_likelihood"] == pytest.approx(1.860070, abs=1e-5)
    assert by_label(rows, Genre="story")["Contingency"]["log_ratio"] == -news["log_ratio"]


def test_what_was_never_seen_may_still_occur():
    with pytest.warns(ex.Notice, match="only 4 documents is rough"):
        unseen = by_label(ex.count(TEXTS))["Temporal"]
    assert (unseen["per_1000_low"], unseen["per_1000_high"]) == (0, pytest.approx(3689 / 80, 1e-4))


def test_intervals_resample_documents_and_not_relations():
    def width(texts):
        row = by_label(ex.count(texts))["Contingency"]
        return row["per_1000_high"] - row["per_1000_low"]

    bunched = [text_of(f"t{n}", [CAUSE if n % 2 else AND] * 10) for n in range(10)]
    spread = [text_of(f"t{n}", [CAUSE, AND] * 5) for n in range(10)]
    assert 1.5 * width(spread) < width(bunched)


@pytest.mark.parametrize(
    ("asked", "counts"),
    [
        ({"of": "type"}, {"Explicit": 4, "Implicit": 1, "AltLex": 1, "EntRel": 1}),
        ({"of": "type", "sense": "cause"}, {"Explicit": 1, "Implicit": 1, "AltLex": 1}),
        ({"by": "level2", "sense": "cause"}, {"Contingency.Cause": 3}),
        ({"sense": "cause"}, {"Contingency.Cause": 3}),
        ({"sense": ["Purpose", "Temporal"]}, {"Contingency.Purpose": 0, "Temporal": 1}),
        ({"sense": ["Cause", "Contingency"]}, {"Contingency": 4}),
        ({"of": "sense", "type": "altlex"}, {"Contingency.Cause.Result": 1}),
        (
            {"of": "connective", "connective": ["BECAUSE", "if then", "so", "since"]},
            {"because": 1, "if … then": 1, "since": 0, "so": 0},
        ),
        (
            {"of": ["type", "class"], "sense": "Contingency"},
            {"Explicit Contingency": 2, "Implicit Contingency": 1, "AltLex Contingency": 1},
        ),
    ],
)
def test_what_is_counted(asked, counts):
    assert {row["label"]: row["count"] for row in ex.count(POOL, **asked)} == counts


def marked(language, *connectives):
    """A passage in another language, in an English text."""
    first = replace(POOL.relations[0], language=language)
    return replace(POOL, relations=tuple(replace(first, connectives=(c,)) for c in connectives))


@pytest.mark.parametrize(
    ("language", "normal", "spellings"),
    [
        ("fr", "parce que", ["Parce qu'", "parce qu’", "parce qu", "parce\xa0que"]),
        ("fr", "afin de", ["afin d'", "Afin d"]),
        ("fr", "au contraire", ["Au contraire,"]),
        ("de", "außerdem", ["au\xadßer\xaddem", "AUSSERDEM", "außer-\ndem", "Außer\u200bdem"]),
        ("en", "that's why", ["That’s why", "thatʼs  why"]),
        ("en", "if … then", ["If ... then", "if…then"]),
        ("el", "όμως", ["ΟΜΩΣ", "ΟΜΩΣ", "Όμως", "ο\u0301μως"]),
        ("tr", "-arak", ["arak", "erek", "-erek", "yarak", "belirterek"]),
        ("tr", "-ınca", ["ınca", "ünce", "yince"]),
        ("tr", "-sa da", ["se de", "masa da"]),
        ("tr", "için", ["İÇİN", "İçin"]),
        ("tr", "hem de", ["Hem de"]),
        ("tr", "sonuç olarak", ["Sonuç olarak"]),
        ("tr", "oysa", ["OYSA"]),
        ("ja", "ため", ["するために", "のため"]),
    ],
)
def test_a_connective_counts_under_one_spelling(language, normal, spellings):
    text = marked(language, *spellings)
    for asked in (None, normal, *spellings):
        [row] = ex.count(text, of="connective", connective=asked)
        assert (row["label"], row["count"]) == (normal, len(spellings))
        assert len(ex.concordance(text, connective=asked, type="Explicit")) == len(spellings)


def test_languages_are_compared_by_their_sentences(cli, tmp_path):
    english = [text_of(f"t{n}", [CAUSE] * (5 + n % 2) + [AND]) for n in range(12)]
    longer = [
        replace(text, id=text.id.upper(), language="ja", word_count=3 * text.words)
        for text in english
    ]
    with pytest.warns(ex.Notice, match="per 100 sentences"):
        counts = ex.count(english + longer, by="language")
    row = by_label(counts, language="en")["Contingency"]
    assert (row["compared"], row["log_ratio"], row["p"]) == ("per_100_sentences", 0, 1)
    assert "per 100 sentences" in counts.figure().figure.axes[0].get_xlabel()
    ex.write_documents(english + longer, result := tmp_path / "result.jsonl")
    shown = cli("count", result, "--by", "language").out
    assert ("en against ja, per 100 sentences" in shown, "words" in shown) == (True, False)
    mixed = [replace(text, meta={"part": n % 2}) for n, text in enumerate(english + longer)]
    assert ex.count(mixed, by="part").measure == ex.count(mixed).measure == "per_100_sentences"
    more = [text_of(f"u{n}", [CAUSE] * 6) for n in range(12)]
    assert ex.count(english + more + longer[:1]).measure == "per_1000"


def test_what_grammar_decides_is_remarked_on_where_languages_are_compared(cli, tmp_path):
    english = [text_of(f"t{n}", [CAUSE, "Contingency.Purpose.Arg2-as-goal"]) for n in range(6)]
    french = [replace(text, id=text.id.upper(), language="fr") for text in english]
    ex.write_documents(english + french, result := tmp_path / "result.jsonl")
    assert "Grammar differs too" in cli("count", result, "--by", "language").err
    narrowed = cli("count", result, "--by", "language", "--sense", "Cause")
    assert "Grammar" not in narrowed.err
    assert "100.0%" not in narrowed.out and "p, share" not in narrowed.out
    assert "Contingency_Cause_count" in ex.count(result, sense="Cause", wide=True).columns


def test_a_purpose_enters_no_explicit_share_across_languages():
    def texts(language, kind):
        plain = [text_of(f"{language}{n}", [CAUSE, "Contingency.Purpose"]) for n in range(6)]
        for text in plain:
            cause, purpose = (replace(r, language=language) for r in text.relations)
            relations = replace(cause, type="Implicit"), replace(purpose, type=kind)
            yield replace(text, language=language, relations=relations)

    both = [*texts("en", "Implicit"), *texts("fr", "Explicit")]
    with pytest.warns(ex.Notice):
        french = by_label(ex.count(both, by="language"), language="fr")["Contingency"]
    assert (french["explicit_share"], french["explicit_share_p"]) == (0, 1)
    assert by_label(ex.count(both[6:]))["Contingency"]["explicit_share"] == 0.5


def test_three_groups_are_tested_for_their_rates_and_their_explicit_share(cli, tmp_path):
    def text(n, explicit):
        made = text_of(f"t{n}", [CAUSE] * 10 + [AND] * (1 + 5 * (n % 3)), part=n % 3)
        changed = (replace(r, type="Explicit") for r in made.relations[:explicit])
        return replace(made, relations=(*changed, *made.relations[explicit:]))

    texts = [text(n, 8 if n % 3 else 2) for n in range(24)]
    rows = by_label(ex.count(texts, by="part"), part="0")
    causes, added = rows["Contingency"], rows["Expansion"]
    assert (causes["explicit_share"], added["explicit_share"]) == (0.2, 0)
    assert max(causes["explicit_share_p"], added["p"], added["share_p"]) < 0.001
    assert added["explicit_share_p"] == 1
    only = by_label(ex.count(texts, by="part", of="type", sense="Cause"), part="0")["Explicit"]
    assert (only["share"], only["share_p"]) == (0.2, pytest.approx(causes["explicit_share_p"]))
    ex.write_documents(texts, result := tmp_path / "result.jsonl")
    assert "Whether the groups differ at all" in cli("count", result, "--by", "part").out


def test_one_document_is_no_evidence_about_its_kind():
    texts = [text_of("a", [CAUSE] * 50, part=1), text_of("b", [AND] * 50, part=2)]
    with pytest.warns(ex.Notice, match="in no test"):
        row = by_label(ex.count(texts, by="part"))["Contingency"]
    assert (row["p"], row["log_ratio_low"], row["log_likelihood"] > 60) == (None, None, True)


def test_a_group_is_one_however_its_name_was_typed():
    names = ["Vetani\xe9", "Vetanie\u0301", "vetani\xe9\xa0", "Vetanie"]
    texts = [replace(text, meta={"genre": name}) for text, name in zip(TEXTS, names)]
    found = {row["genre"]: row["documents"] for row in ex.count(texts, by="genre")}
    assert found == {"Vetani\xe9": 3, "Vetanie": 1}


@pytest.mark.parametrize("of", [["class", "level2", "sense"], ["sense", "level2", "class"]])
def test_a_wide_tables_column_has_all_that_lies_under_its_label(of):
    text = text_of("a", [CAUSE, CAUSE, "Contingency.Cause", "Contingency"])
    [row] = ex.count(text, of=of, wide=True)
    names = ("Contingency_count", "Contingency_Cause_count", "Contingency_Cause_Reason_count")
    assert [row[name] for name in names] == [4, 3, 2]
    assert row["Contingency_per_100_sentences"] == 80


def test_a_wide_table_has_a_row_for_each_document(cli, tmp_path):
    text = document(
        "essay",
        "It rained. So we left, and Al ran. But Bo sat, and Cy slept. Night fell.",
        "en",
        ("Explicit", CAUSE, "So", "It rained", "we left"),
        ("Explicit", AND, "and", "we left", "Al ran"),
        ("Explicit", CONTRAST, "But", "Al ran", "Bo sat"),
        ("Explicit", AND, "and", "Bo sat", "Cy slept"),
        ("Implicit", AND, "", "Cy slept", "Night fell"),
        meta={"words": "many", "grade": 4},
    )
    texts = [text, replace(text, id="bare", relations=())]
    ex.write_documents(texts, result := tmp_path / "result.jsonl")
    essay, bare = json.loads(cli("count", result, "--wide", "--format", "json").out)
    expected = {
        **{"document": "essay", "grade": 4, "words_2": "many", "words": 16, "sentences": 4},
        **{"Expansion_count": 3, "Explicit_per_1000": 250, "Contingency_per_100_sentences": 25},
        **{"explicit_share": 0.8, "distinct_connectives": 3, "Temporal_count": 0},
        "connective_variety": pytest.approx(5 / 6),
        "marked_boundary_share": pytest.approx(2 / 3),
    }
    assert {name: essay[name] for name in expected} == expected
    assert (bare["explicit_share"], bare["connective_variety"], bare["relations"]) == (
        None,
        None,
        0,
    )
    with pytest.raises(ex.InputError, match="too little of any one document"):
        ex.count(text, wide=True, checked=ex.sample(text, 2))


def test_a_field_of_the_users_outranks_ours_and_does_not_take_its_column():
    [row, *_] = ex.count(replace(POOL, meta={"type": "report", "count": 7}), by=["type", "count"])
    assert (row["type"], row["count_2"], row["label"], row["count"]) == (
        "report",
        "7",
        "Comparison",
        0,
    )


def test_corrections_override_predictions(tmp_path):
    ex.write_documents(TEXTS, table := tmp_path / "result.xlsx")
    fill(table, lambda n, row: {"correction": {0: "Temporal", 1: "NoRel"}.get(n)})
    rows = by_label(ex.count(table))
    assert [rows[name]["count"] for name in ("Contingency", "Temporal", "NoRel")] == [5, 1, 1]
    assert (rows["Temporal"]["share"], rows["NoRel"]["share"]) == (pytest.approx(1 / 11), None)
    assert rows["Temporal"]["words"] == 80


def test_metadata_groups_and_names_what_it_lacks(cli, result, tmp_path):
    (facts := tmp_path / "facts.csv").write_text("File;Year\na.txt;10\nb.txt;9\nc.txt;10\n")
    outcome = cli("count", result, "--by", "year", "--metadata", facts, "--format", "json")
    counted = [(r["year"], r["words"]) for r in json.loads(outcome.out) if r["label"] == "Temporal"]
    assert counted == [("9", 30), ("10", 40), ("", 10)]
    assert "no row for 1 of the documents" in outcome.err


def test_a_table_of_pairs_has_shares_but_no_rates(tmp_path):
    (pairs := tmp_path / "p.csv").write_text("arg1,arg2,sense\nA,B,Temporal\nC,D,Expansion\n")
    with pytest.warns(ex.Notice, match="words cannot be counted"):
        row = by_label(ex.count(pairs))["Temporal"]
    assert (row["count"], row["share"], row["per_1000"]) == (1, 0.5, None)


def test_a_corpus_is_counted_as_the_result_that_it_was_exported_from(tmp_path):
    ex.write_documents(TEXTS, tmp_path / "corpus", format="pdtb")
    assert list(ex.count(tmp_path / "corpus")) == list(ex.count(TEXTS))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--by", "author"], "no 'author' to be grouped by. They have document, file, genre"),
        (["--of", "mood"], "--of mood is not one of"),
        (["--sense", "Contingncy"], "Did you mean Contingency?"),
        (["--type", "Open"], "not one of Explicit"),
        (["--figure", "rates.gif"], ".png, .pdf, .svg"),
        (["-o", "rates.doc"], "gives no format"),
    ],
)
def test_a_slip_is_named(cli, result, flags, message):
    outcome = cli("count", result, *flags)
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


def test_raw_text_and_damaged_results_are_never_counted_as_nothing(cli, result, tmp_path):
    (raw := tmp_path / "raw.txt").write_text("It rained. We left.")
    assert "Run `parse`" in cli("count", raw).err
    result.write_text(result.read_text()[:-40])
    outcome = cli("count", result)
    assert (outcome.code, outcome.out, "line 4" in outcome.err) == (2, "", True)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("It rained. " * 50, "There is no file or folder"),
        ("gdtb", "explicitate download gdtb"),
        (POOL.to_pandas(), "A data frame has no texts"),
        ([], "There are no documents"),
    ],
)
def test_what_is_no_result_is_refused(given, message):
    with pytest.raises(ex.InputError, match=message):
        ex.count(given)


def test_a_document_given_twice_is_remarked_on():
    with pytest.warns(ex.Notice, match="more than once"):
        ex.count([*TEXTS, TEXTS[0]])


def test_users_text_stays_text_in_every_output(cli, tmp_path):
    name = "=1+1<b>\x1b[2J"
    ex.write_documents([replace(POOL, id=name)], result := tmp_path / "result.jsonl")
    assert "\x1b" not in cli("count", result, "--by", "document").out
    counts = ex.count(result, by="document")
    counts.write(tmp_path / "counts.csv")
    counts.write(tmp_path / "counts.xlsx")
    assert "\n'=1+1" in (tmp_path / "counts.csv").read_text()
    assert rows_of(tmp_path / "counts.xlsx")[0]["document"].startswith("=1+1<b>")
    assert "=1+1&lt;b&gt;" in counts._repr_html_()
    with pytest.raises(ex.InputError, match="is an input"):
        counts.write(result)


def test_a_data_frame_and_parquet_keep_numbers(tmp_path):
    import pandas

    counts = ex.count(iter(ALL), by="language")
    counts.write(tmp_path / "counts.parquet")
    for frame in (counts.to_pandas(), pandas.read_parquet(tmp_path / "counts.parquet")):
        assert frame.groupby("language")["count"].sum().to_dict() == {"ar": 2, "en": 7, "tr": 1}


def test_tables_in_a_named_encoding(cli, tmp_path):
    ex.write_documents(SUFFIX, table := tmp_path / "result.csv")
    table.write_bytes(table.read_text("utf-8-sig").encode("cp1254"))
    (facts := tmp_path / "facts.csv").write_bytes("id,şehir\n007,Iğdır\n".encode("cp1254"))
    flags = ("--by", "şehir", "--of", "connective", "--metadata", facts, "--encoding", "cp1254")
    outcome = cli("count", table, *flags)
    assert (outcome.out.splitlines()[1].split()[:3], outcome.err) == (["Iğdır", "-ınca", "1"], "")
