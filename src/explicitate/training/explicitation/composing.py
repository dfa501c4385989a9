"""Putting a language model, connectives, a classifier and a rule together as a model folder."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from explicitate.core.errors import InputError, ModelError
from explicitate.core.messages import notify
from explicitate.core.runtime import Runtime
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.pretrained import Pretrained
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.lexicons import read_lexicon
from explicitate.io.files import AnyPath, user_path
from explicitate.models.explicitation.candidates import (
    Connectives,
    paper_connectives,
    pdtb_connectives,
    with_purpose,
)
from explicitate.models.explicitation.model import (
    CLASSIFIER,
    DEFAULT_LM,
    METHOD,
    Ranker,
    read_parts,
)
from explicitate.models.explicitation.scorers import MAX_TOKENS, Scorer, scorer_kind
from explicitate.models.explicitation.voting import RULES, CountClassifier, TrainedClassifier
from explicitate.models.folder import find_folder, write_folder
from explicitate.training.jobs import Job
from explicitate.training.sampling import training_pairs

MAX_CONNECTIVES = 1000

_NAMED = {"paper": paper_connectives, "paper+purpose": with_purpose, "pdtb": pdtb_connectives}


@dataclass(frozen=True)
class Lexicon:
    name: str
    connectives: Connectives
    language: str | None = None


def choose_lexicon(source: AnyPath, encoding: str | None = None) -> Lexicon:
    """A word that is listed with no sense gets those that it has in PDTB 2, if any."""
    if (name := str(source).lower()) in _NAMED:
        return Lexicon(name, _NAMED[name](), "en")
    if not (path := user_path(source)).is_file():
        raise InputError(
            f"There is no list of connectives '{source}'. Give {', '.join(_NAMED)}, or a file: "
            "a word list (.txt), a table, or a DiMLex lexicon (.xml)."
        )
    senses: dict[str, Counter[str]] = defaultdict(Counter)
    left_out = defaultdict(list)
    for entry in read_lexicon(path, encoding):
        word = " ... ".join(entry.spellings[0])
        if entry.suffix or len(entry.spellings[0]) > 1:
            left_out["that are suffixes or in several parts"].append(word)
        elif not entry.senses and path.suffix.lower() == ".xml":
            left_out["with no PDTB sense"].append(word)
        else:
            senses[word].update(entry.senses)
    for reason, words in left_out.items():
        notify(f"{path.name}: left out entries {reason}: {', '.join(dict.fromkeys(words))}.")
    if not 2 <= len(senses) <= MAX_CONNECTIVES:
        raise InputError(
            f"{path} has {len(senses)} usable connectives. "
            f"Give from 2 to {MAX_CONNECTIVES:,} for the language model to choose among."
        )
    known = pdtb_connectives()
    return Lexicon(path.name, {word: dict(senses[word]) or known.get(word, {}) for word in senses})


#: The twelve language models of the 2021 paper, under its names for them.
PAPER_LMS = {
    "BERT-base-cased": "google-bert/bert-base-cased",
    "BERT-base-uncased": "google-bert/bert-base-uncased",
    "BERT-large-cased": "google-bert/bert-large-cased",
    "BERT-large-cased-wwm": "google-bert/bert-large-cased-whole-word-masking",
    "BERT-large-uncased": "google-bert/bert-large-uncased",
    "BERT-large-uncased-wwm": "google-bert/bert-large-uncased-whole-word-masking",
    "DistilBERT-base-cased": "distilbert/distilbert-base-cased",
    "RoBERTa-base": DEFAULT_LM,
    "RoBERTa-large": "FacebookAI/roberta-large",
    "GPT2": "openai-community/gpt2",
    "GPT2-large": "openai-community/gpt2-large",
    "GPT2-XL": "openai-community/gpt2-xl",
}
_PRIOR_PAIRS = 500
_PDTB_COUNTS = "PDTB 2's explicit relations (counts of en_dimlex, Das et al. 2018, CC BY-NC-SA 4.0)"


def lm_source(name: str) -> str:
    """The hub id for one of the paper's names; any other name as it is."""
    return {short.lower(): source for short, source in PAPER_LMS.items()}.get(name.lower(), name)


def find_lm(name: str) -> Pretrained:
    source = lm_source(name)
    return Pretrained(source, Ranker.revision if source == DEFAULT_LM else None)


def open_scorer(
    name: str,
    connectives: Iterable[str],
    runtime: Runtime,
    template: str = "paper",
    causal_tokens: int | None = None,
    max_tokens: int = MAX_TOKENS,
) -> Scorer:
    lm = find_lm(name)
    return scorer_kind(lm)(lm, connectives, runtime, template, causal_tokens, max_tokens)


def explicit_classifier(model: AnyPath, runtime: Runtime) -> tuple[TrainedClassifier, str]:
    """The classifier of explicit relations inside a model, and what it learnt from."""
    folder = find_folder(model)
    ranker, classifier = read_parts(folder, runtime) if folder.method == METHOD else (None, None)
    if not ranker or not classifier:
        raise ModelError(
            f"The model {model} holds no trained classifier of explicit relations. "
            "Give a folder that `explicitate train explicit` wrote."
        )
    return classifier, folder.about["senses_from"]


def estimate_prior(scorer: Scorer, corpus: Corpus, seed: int, cache: VectorCache) -> list[float]:
    """The mean probability of each connective on a sample of the corpus's training pairs."""
    scores, _ = scorer.encode_pairs(training_pairs(corpus, _PRIOR_PAIRS, seed), cache)
    return [float(f"{mean:.4g}") for mean in np.exp(scores.astype(float)).mean(axis=0)]


def compose(job: Job, wanted: Ranker, lexicon: str, classifier: AnyPath | None) -> None:
    """`classifier` is a model that holds one. A corpus of the job is for estimating the prior."""
    if wanted.rule not in RULES:
        raise InputError(f"The rule is {' or '.join(RULES)}, not '{wanted.rule}'.")
    trained, learnt = explicit_classifier(classifier, job.runtime) if classifier else (None, "")
    senses = (trained or CountClassifier(wanted.connectives)).senses
    counted = _PDTB_COUNTS if wanted.language else lexicon
    learnt = learnt or f"how often each connective has each sense, in {counted}"
    scorer = open_scorer(wanted.lm, wanted.connectives, job.runtime, wanted.template)
    ranker, estimated = replace(wanted, lm=scorer.lm.name, revision=scorer.lm.revision), "none"
    for corpus in job.corpora:
        ranker = replace(ranker, prior=estimate_prior(scorer, corpus, job.seed, job.cache))
        estimated = (
            f"on the text, not the labels, of up to {_PRIOR_PAIRS} training pairs of "
            f"{corpus.name} ({corpus.fingerprint}), seed {job.seed}"
        )
    write_model(job.folder, ranker, trained, senses, learnt, estimated)


def write_model(
    path: Path,
    ranker: Ranker | None,
    classifier: TrainedClassifier | None,
    senses: Sequence[str],
    learnt: str,
    prior: str = "none",
) -> None:
    """`learnt` says where the senses come from, and `prior` what the prior was estimated on."""
    description, facts = "A transformer fine-tuned on implicit relations.", ""
    if ranker:
        description = (
            f"Explicitation: {ranker.lm} ranks {len(ranker.connectives)} connectives, which vote "
            "for their senses. Trained on no implicit label."
        )
        facts = (
            f"- Language model: {ranker.lm}, revision {ranker.revision}, template "
            f"`{ranker.template}`\n- Rule: {ranker.rule}{', exact' * ranker.exact}\n"
            f"- Prior correction: {prior}\n"
        )
    with write_folder(
        path,
        method=METHOD,
        senses=senses,
        settings={
            "ranker": ranker and asdict(ranker),
            "classifier": classifier and {"max_tokens": classifier.max_tokens},
        },
        about={"description": description, "senses_from": learnt},
        card=f"# {path.name}\n\n{description}\n\n{facts}- Senses from: {learnt}\n",
    ) as folder:
        if classifier:
            shutil.copytree(classifier.folder, folder / CLASSIFIER)
