import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitate.core.errors import InputError
from explicitate.core.relations import Gap
from explicitate.core.senses import CLASSES, PDTB3
from explicitate.models.llm.prompt import Prompt, read_answer
from tests.models.llm.stub import REASON, saying, token

SENSES = Prompt().senses


def answer_to(content, tokens=None, senses=SENSES):
    return read_answer(saying(content, tokens)[1]["choices"][0], senses)


def test_the_default_defines_the_senses_and_shows_the_context_that_there_is():
    system, user = Prompt().messages(Gap("It {arg2} rained.", "We left.", before="It was May."))
    assert len(SENSES) == 26 and set(SENSES) <= set(PDTB3)
    assert all(f"- {sense}: " in system["content"] for sense in SENSES)
    assert user["content"] == "Text before: It was May.\nArg1: It {arg2} rained.\nArg2: We left."


def test_a_prompt_chooses_its_senses_and_its_layout():
    listed = "1. comparison\n2) **Contingency**: why\nExpansion - more\n* Temporal"
    prompt = Prompt(f"Temporal order matters.\n{listed}\n\nIn {{language}}:\n{{ARG1}} | {{arg2}}")
    assert prompt.senses == CLASSES
    assert prompt.messages(Gap("a", "b", language="lt"))[1]["content"] == "In lt:\na | b"


def test_a_class_above_its_senses_is_a_heading():
    text = "Temporal:\n- Temporal.Synchrony\n- Temporal.Asynchronous\nExpansion"
    assert Prompt(text).senses == ("Temporal.Synchrony", "Temporal.Asynchronous", "Expansion")


def test_bare_instructions_get_the_usual_senses_and_layout():
    prompt = Prompt("These are medical texts.")
    system, user = prompt.messages(Gap("a", "b"))
    assert system["content"].startswith("These are medical texts.\n\nThe senses:")
    assert (prompt.senses, user["content"]) == (SENSES, "Arg1: a\nArg2: b")


def test_a_prompt_that_would_hide_an_argument_is_refused():
    with pytest.raises(InputError, match=r"has no \{arg2\}"):
        Prompt("Label {arg1} and {second}.")


def test_the_hash_follows_the_words_and_examples_but_not_the_line_ends():
    prompts = [Prompt(), Prompt("One.\nTwo."), Prompt(None, [(Gap("a", "b"), REASON)])]
    assert len({prompt.hash for prompt in prompts}) == 3
    assert Prompt("One. \r\nTwo.\r\n").hash == prompts[1].hash


def test_an_example_is_shown_at_the_prompts_level():
    messages = Prompt("\n".join(CLASSES), [(Gap("a", "b"), REASON)]).messages(Gap("c", "d"))
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "user"]
    assert messages[2]["content"] == '{"sense": "Contingency"}'


@pytest.mark.parametrize(
    ("content", "sense"),
    [
        ('{"sense":"Contingency.Cause.Reason"}', REASON),
        ('```json\n{"why": "rain", "Sense": "contingency.cause.reason"}\n```', REASON),
        ('<think>{"sense": "Temporal"}?</think>\nContingency.Cause.Reason.', REASON),
        ("It says why.\nAnswer: **Contingency.Cause**", "Contingency.Cause"),
        ('{"sense": "Expansion.Banana"}', None),
        ('{"sense": ["Temporal", "Expansion"]}', None),
        ("In comparison, I prefer cats.", None),
        ("<think>It may be\nTemporal", None),
        (None, None),
    ],
)
def test_a_reply_is_read_as_models_write_it(content, sense):
    assert getattr(answer_to(content), "sense", None) == sense


def test_probabilities_follow_the_tokens_of_the_sense():
    tokens = [
        token('{"sense":', 0.5, Sure=0.5),
        token(' "Cont', 0.5, **{' "Con': 0.1, ' "Tem': 0.15, ' "Exp': 0.05, " null": 0.2}),
        token("ingency.Cause.", 1),
        token("Reason", 0.75, **{'Result"}': 0.25}),
        token('"}', 0.1),
    ]
    shares = answer_to(f'{{"sense": "{REASON}"}}', tokens).probabilities
    assert shares[REASON] == pytest.approx(0.6 / 0.8 * 0.75)
    assert shares["Contingency.Cause.Result"] == pytest.approx(0.6 / 0.8 * 0.25)
    assert shares["Temporal.Synchronous"] == pytest.approx(0.15 / 0.8 / 3)
    assert sum(shares.values()) == pytest.approx(1)


def test_an_answer_that_only_the_schema_forced_out_is_not_certain():
    tokens = [token("C", 0.003, Ice=0.5), token("ont", 1e-4, ause=0.2), token("ingency", 1e-6)]
    shares = answer_to("Contingency", tokens, CLASSES).probabilities
    assert shares == pytest.approx(dict.fromkeys(CLASSES, 0.25))


anything = st.none() | st.floats() | st.text(max_size=3) | st.sampled_from(["Temporal", "Exp"])
entries = st.fixed_dictionaries({"token": anything, "logprob": anything})


@given(anything, st.lists(entries, max_size=3) | anything)
def test_odd_log_probabilities_never_lose_the_answer(logprob, others):
    tokens = [{"token": "Temporal", "logprob": logprob, "top_logprobs": others}]
    answer = answer_to("Temporal", tokens, CLASSES)
    assert answer.sense == "Temporal"
    assert answer.probabilities is None or sum(answer.probabilities.values()) == pytest.approx(1)
