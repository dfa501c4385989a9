import numpy as np
import pytest
import torch
import transformers
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from explicitate.core.errors import InputError, ModelError
from explicitate.core.runtime import Runtime
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.pretrained import Pretrained
from explicitate.models.explicitation.candidates import (
    open_gap,
    paper_connectives,
    pdtb_connectives,
)
from explicitate.models.explicitation.scorers import OneSpellingScorer
from explicitate.training.explicitation.composing import open_scorer
from tests.models.explicitation import tiny

CONNECTIVES = ["and", "but", "for example"]
PAIR = ("The bus came late.", "My sister stayed home.")


def scorer_of(folder, connectives=CONNECTIVES, **options):
    return open_scorer(str(folder), connectives, Runtime(), **options)


def scores_of(scorer, pairs, cache=None):
    return scorer.encode_pairs(pairs, cache)[0]


def normalised(probabilities):
    return np.array(probabilities) / sum(probabilities)


@pytest.mark.parametrize(
    ("kind", "template", "before", "mask", "end"),
    [
        ("bert", "paper", "[CLS] The bus came late . [SEP]", "[MASK]", "[SEP]"),
        ("roberta", "paper", "<s> The bus came late . </s> </s>", "<mask>", "</s>"),
        ("roberta", "running", "<s> The bus came late .", "<mask>", "</s>"),
    ],
)
def test_masked_scores_are_the_probabilities_at_the_mask(made, kind, template, before, mask, end):
    folder = getattr(made, kind)
    ids = transformers.AutoTokenizer.from_pretrained(folder).get_vocab()
    network = transformers.AutoModelForMaskedLM.from_pretrained(folder).eval()

    def probability(*words):
        first = before.split()
        tokens = [*first, *[mask] * len(words), "my", "sister", "stayed", "home", ".", end]
        segments = [int(kind == "bert" and n >= len(first)) for n in range(len(tokens))]
        with torch.no_grad():
            inputs = torch.tensor([[ids[token] for token in tokens]])
            found = network(inputs, token_type_ids=torch.tensor([segments])).logits[0].softmax(1)
        return np.prod([found[len(first) + n, ids[word]].item() for n, word in enumerate(words)])

    expected = [
        probability("and") + probability("And"),
        probability("but") + probability("But"),
        probability("for", "example") + probability("For", "example"),
    ]
    [scores] = scores_of(scorer_of(folder, template=template), [PAIR])
    assert np.exp(scores) == pytest.approx(normalised(expected), rel=1e-3)

    usual, cache = scorer_of(folder, ["and", "but"], template=template), VectorCache()
    scores_of(usual, [PAIR], cache)
    [scores] = scores_of(OneSpellingScorer(usual), [PAIR], cache)
    expected = [probability("and"), probability("but")]
    assert np.exp(scores) == pytest.approx(normalised(expected), rel=1e-3)


@pytest.mark.parametrize(
    ("pair", "tokens", "text"),
    [
        (PAIR, None, "The bus came late . {capital} my sister stayed home ."),
        (PAIR, 2, "The bus came late . {capital} my sister"),
        (("cat", "slept"), None, "cat {lower} slept"),
    ],
)
def test_causal_scores_are_the_probabilities_of_whole_candidates(made, pair, tokens, text):
    vocabulary = transformers.AutoTokenizer.from_pretrained(made.gpt2).get_vocab()
    network = transformers.AutoModelForCausalLM.from_pretrained(made.gpt2).eval()

    def probability(connective):
        words = text.format(capital=connective.capitalize(), lower=connective).split()
        ids = [vocabulary[word] for word in words]
        with torch.no_grad():
            found = network(torch.tensor([ids])).logits[0].softmax(1)
        return np.prod([found[n, following].item() for n, following in enumerate(ids[1:])])

    [scores] = scores_of(scorer_of(made.gpt2, causal_tokens=tokens), [pair])
    assert np.exp(scores) == pytest.approx(normalised([*map(probability, CONNECTIVES)]), rel=1e-3)


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2"])
def test_padding_and_batch_order_change_nothing(made, kind):
    scorer = scorer_of(getattr(made, kind))
    alone = np.concatenate([scores_of(scorer, [pair]) for pair in tiny.PAIRS])
    assert np.ptp(alone, axis=0).max() > 0.1
    assert scores_of(scorer, tiny.PAIRS) == pytest.approx(alone, abs=1e-4)
    assert scores_of(scorer, tiny.PAIRS[::-1])[::-1] == pytest.approx(alone, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "literal", "spaced"),
    [
        ("bert", "[MASK]", "[ MASK ]"),
        ("bert", "[SEP]", "[ SEP ]"),
        ("roberta", "<mask>", "< mask >"),
    ],
)
@pytest.mark.parametrize("template", ["paper", "running"])
def test_a_literal_special_token_stays_text(made, kind, literal, spaced, template):
    pairs = [(f"the {text} slept", f"a {text} rose") for text in (literal, spaced)]
    first, second = scores_of(scorer_of(getattr(made, kind), template=template), pairs)
    assert first == pytest.approx(second, abs=1e-5)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.integers(1, 30), st.integers(1, 30), st.integers(2, 40))
def test_a_long_pair_is_cut_far_from_the_gap(made, first, second, limit):
    tokenizer = Pretrained(str(made.bert)).tokenizer()
    words = list(paper_connectives())
    pair = " ".join(words[:first]), " ".join(words[-second:])
    (before, after), truncated = open_gap(pair, tokenizer, limit)
    assert before and pair[0].endswith(before)
    assert after and pair[1].startswith(after)
    assert len(f"{before} {after}".split()) == min(limit, first + second)
    assert truncated == (first + second > limit)


def test_cached_scores_need_no_weights_and_keep_settings_apart(made):
    fresh = scores_of(scorer_of(made.bert), tiny.PAIRS, VectorCache())
    again = scorer_of(made.bert)
    again.network = None
    assert scores_of(again, tiny.PAIRS, VectorCache()) == pytest.approx(fresh)
    running = scores_of(scorer_of(made.bert, template="running"), tiny.PAIRS, VectorCache())
    assert running != pytest.approx(fresh)


def test_a_connective_outside_the_vocabulary_is_named(made):
    with pytest.raises(InputError, match=r"cannot express.*: 但是\."):
        scorer_of(made.bert, ["and", "但是"])


def test_a_model_that_is_no_language_model_is_named(tmp_path):
    folder = tiny.save_lm(tmp_path, "bert", transformers.AutoModel)
    with pytest.raises(ModelError, match="is a BertModel, which is neither a masked nor a causal"):
        scorer_of(folder)


def test_weights_that_could_run_code_are_refused(tmp_path):
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(ModelError, match=r"has no model\.safetensors"):
        Pretrained(str(tmp_path)).with_weights()


def test_the_counts_are_those_of_pdtb2():
    assert len(paper_connectives()) == 65
    one_word = [counts for word, counts in pdtb_connectives().items() if " " not in word]
    assert sum(sum(counts.values()) for counts in one_word) == 17_481
