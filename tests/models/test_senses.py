from explicitate.models.senses import decide


def test_corrections_move_the_parsers_answer_where_it_has_all_the_say():
    parsed, own = {"Temporal": 0.75, "Expansion": 0.25}, {"Comparison": 1.0}
    assert decide(parsed, own, 1, {"Expansion": 3}) == {"Temporal": 0.5, "Expansion": 0.5}
    assert decide(parsed, own, 0.5, {}) == own
