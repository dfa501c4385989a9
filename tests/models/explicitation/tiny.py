"""Tiny language models with random weights, and a made-up corpus whose senses can be learnt."""

import json
import random
import string

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from explicitate.encoders.pretrained import silenced
from explicitate.models.explicitation.candidates import paper_connectives

SUBJECTS = ["the cat", "the bus", "a friend", "the baker", "my sister", "the river"]
VERBS = ["came late", "was cold", "stayed home", "went north", "slept", "rose"]
SENSE_OF = {
    "but": "Comparison.Contrast",
    "because": "Contingency.Cause.Reason",
    "and": "Expansion.Conjunction",
    "then": "Temporal.Asynchronous.Precedence",
}
PAIRS = [
    ("The bus came late.", "My sister stayed home."),
    ("the river rose and the baker went north because the cat was cold", "a friend slept"),
    ("The cat slept", "The baker came late, and the river was cold."),
    ("A friend rose.", "The bus slept."),
]


def _tokenizer(kind):
    words = [*paper_connectives(), *" ".join([*SUBJECTS, *VERBS, "for example"]).split()]
    words += [word.capitalize() for word in words]
    letters = [*string.ascii_letters, *string.punctuation]
    names = ["cls_token", "pad_token", "sep_token", "unk_token", "mask_token"]
    if kind == "bert":
        special, between = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"], "[SEP] $B:1 [SEP]:1"
    else:
        special, between = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"], "</s> </s> $B </s>"
    tokens = dict.fromkeys([*special, *words, *letters, *(f"##{letter}" for letter in letters)])
    vocabulary = {token: index for index, token in enumerate(tokens)}
    core = Tokenizer(models.WordPiece(vocabulary, unk_token=special[3]))
    core.normalizer = normalizers.NFKC()
    core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    if kind != "gpt2":
        first, separator = special[0], special[2]
        core.post_processor = processors.TemplateProcessing(
            f"{first} $A {separator}", f"{first} $A {between}", [(first, 0), (separator, 2)]
        )
    inputs = ["input_ids", "attention_mask", *(["token_type_ids"] if kind == "bert" else [])]
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, model_input_names=inputs, **dict(zip(names, special))
    )


def save_lm(folder, kind, auto_class=None, spread=0.5):
    """`kind` is bert, roberta or gpt2. A wide `spread` of weights makes the context matter."""
    tokenizer = _tokenizer(kind)
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        max_position_embeddings=96,
        initializer_range=spread,
        pad_token_id=1,
        bos_token_id=0,
        eos_token_id=2,
        **shape,
        **({} if kind == "gpt2" else {"intermediate_size": 32}),
    )
    usual = (
        transformers.AutoModelForCausalLM if kind == "gpt2" else transformers.AutoModelForMaskedLM
    )
    torch.manual_seed(0)
    with silenced():
        (auto_class or usual).from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def rows(sizes=(("train", 48), ("dev", 12), ("test", 12)), types=("Explicit", "Implicit")):
    generator = random.Random(0)

    def clause():
        return f"{generator.choice(SUBJECTS)} {generator.choice(VERBS)}"

    connectives = list(SENSE_OF)
    return [
        {
            "arg1": clause(),
            "arg2": clause(),
            "type": kind,
            "connective": connectives[number % 4],
            "sense": SENSE_OF[connectives[number % 4]],
            "split": split,
        }
        for split, size in sizes
        for kind in types
        for number in range(size)
    ]


def save_corpus(path, relations):
    path.write_text("".join(json.dumps(row) + "\n" for row in relations))
    return path
