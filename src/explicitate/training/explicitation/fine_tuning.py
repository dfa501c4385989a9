"""Fine-tuning a transformer on labelled candidates. A job that is killed resumes.

The loop is not the `Trainer` of transformers, which resumes only from pickles, takes every GPU
rather than the one that is named, and reseeds the calling program's random generators.
"""

import hashlib
import json
import math
import random
import re
import shutil
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import cross_entropy

from explicitate.core.errors import InputError, ModelError
from explicitate.core.messages import notify, option, task
from explicitate.core.relations import Relation, in_connective_order, in_text_order
from explicitate.core.runtime import Runtime
from explicitate.core.senses import at_level
from explicitate.encoders.pretrained import Pretrained, silenced
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.lexicons import lowered
from explicitate.io.files import (
    AnyPath,
    atomic_directory,
    atomic_file,
    exclusive,
    sha256_of,
    writable_cache,
)
from explicitate.models.explicitation.candidates import padded_batches, paper_connectives
from explicitate.models.explicitation.model import Ranker
from explicitate.models.explicitation.voting import (
    Candidate,
    TrainedClassifier,
    logits,
    probabilities,
    segments,
)
from explicitate.training.explicitation.composing import write_model
from explicitate.training.jobs import Job, Outcome, has_bf16
from explicitate.training.sampling import clean_pair, train_and_dev

# Part of the key of a finished job: raise it when a change here would alter the weights.
_VERSION = 2
# Examples are sorted by length within this many batches, which saves padding and keeps them mixed.
_BATCHES_SORTED_TOGETHER = 20
# A batch of more tokens goes through the network in parts, which bounds the memory.
_PASS_TOKENS = 1536
_SECONDS_BETWEEN_SAVES = 600
_WEIGHTS, _RESULT = "model.safetensors", "training.json"

Example = tuple[Candidate, str]
Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Preset:
    name: str
    encoder: str
    epochs: int
    batch: int
    learning_rate: float
    warm_up_steps: int
    steps_between_checks: int
    #: How many tokens of the two arguments are read, counted outwards from the gap.
    max_tokens: int
    #: So many of the lowest layers, and the embeddings with them, stay as they are.
    frozen_layers: int = 0
    #: In a few hundred steps, `[CLS]` does not learn where the connective is.
    head_at_gap: bool = False
    #: The head's learning rate, as a multiple of the encoder's.
    head_speed: float = 1
    #: Training stops after so many checks in a row that do not beat the best.
    patience: int = 2
    #: A study trains a classifier for each label set, or else one of level-2 senses for both.
    per_label_set: bool = False


_PAPER = Preset(
    name="paper",
    encoder="google-bert/bert-large-uncased",
    epochs=10,
    batch=16,
    learning_rate=5e-6,
    warm_up_steps=1000,
    steps_between_checks=500,
    # BERT's 512 positions, less room for a connective and the special tokens.
    max_tokens=480,
    per_label_set=True,
)
PRESETS = {
    "paper": _PAPER,
    # The paper's classifier on the schedule of Devlin et al. (2019), which a CPU can afford.
    "short": replace(
        _PAPER,
        name="short",
        epochs=3,
        learning_rate=2e-5,
        warm_up_steps=80,
        steps_between_checks=200,
        per_label_set=False,
    ),
    "small": Preset(
        name="small",
        encoder="sentence-transformers/all-MiniLM-L6-v2",
        epochs=1,
        batch=16,
        learning_rate=2e-4,
        warm_up_steps=10,
        steps_between_checks=150,
        max_tokens=32,
        frozen_layers=3,
        head_at_gap=True,
        head_speed=25,
    ),
}


class Tuned(TrainedClassifier):
    """A finished job's classifier, which runs in the precision that it was trained in.

    Its cached passes are found without its weights, so a cache can move and leave those behind.
    """

    def __init__(self, folder: Path, max_tokens: int, runtime: Runtime) -> None:
        super().__init__(folder, max_tokens, runtime)
        self._result = result = json.loads((folder / _RESULT).read_bytes())
        self.dev_accuracy: float = result["dev_accuracy"]
        self.best_step: int = result["best_step"]

    @property
    def revision(self) -> str:
        return self._result["weights"]

    @cached_property
    def network(self) -> Any:
        self.require_weights()
        if has_bf16(self._runtime.device):
            return self._model.network(self.kind, self._runtime).bfloat16()
        return super().network

    def require_weights(self) -> None:
        if not (self.folder / _WEIGHTS).is_file():
            raise ModelError(
                f"{self.folder} lacks the {_WEIGHTS} that this run needs. Copy it from the machine "
                "that trained it, or delete the folder to train again."
            )


def fine_tune(
    train: Sequence[Example], dev: Sequence[Example], preset: Preset, seed: int, runtime: Runtime
) -> Tuned:
    """The checkpoint that did best on `dev`.

    The job lives in the cache, under a hash of all that decides it, so it is only run once.
    """
    encoder = Pretrained(preset.encoder)
    decisive = [_VERSION, encoder.revision, asdict(preset), seed, train, dev]
    job = writable_cache("classifiers", hashlib.sha256(json.dumps(decisive).encode()).hexdigest())
    finished, unfinished = job / "finished", job / "unfinished"
    with exclusive(job, wait=True):
        if not finished.exists():
            unfinished.mkdir(parents=True, exist_ok=True)
            # A kill during a save leaves a draft of gigabytes.
            for draft in filter(Path.is_dir, unfinished.iterdir()):
                shutil.rmtree(draft)
            with torch.random.fork_rng():
                run = _Run(encoder, train, dev, preset, seed, runtime)
                run.train(unfinished / "state.safetensors")
            with atomic_directory(finished) as draft, silenced():
                run.network.half().save_pretrained(draft)
                encoder.tokenizer().save_pretrained(draft)
                result = {"dev_accuracy": run.best_accuracy, "best_step": run.best_step}
                weights = sha256_of(draft / _WEIGHTS)
                (draft / _RESULT).write_text(json.dumps({**result, "weights": weights}))
        shutil.rmtree(unfinished, ignore_errors=True)
    return Tuned(finished, preset.max_tokens, runtime)


class _Run:
    def __init__(
        self,
        encoder: Pretrained,
        train: Sequence[Example],
        dev: Sequence[Example],
        preset: Preset,
        seed: int,
        runtime: Runtime,
    ) -> None:
        self.preset, self.seed = preset, seed
        self.senses = sorted({sense for _, sense in train})
        self.tokenizer = encoder.tokenizer()
        if self.tokenizer.pad_token is None:
            raise ModelError(
                f"{encoder.name} has no padding token, as is usual for a causal language model. "
                "Fine-tune an encoder, such as google-bert/bert-base-uncased."
            )
        self.texts, self.dev_texts = (
            segments([candidate for candidate, _ in part], self.tokenizer, preset.max_tokens)
            for part in (train, dev)
        )
        self.labels = torch.tensor([self.senses.index(sense) for _, sense in train])
        self.dev_senses = [sense for _, sense in dev]
        torch.manual_seed(seed)
        self.network: Any = encoder.network(
            "TokenClassification" if preset.head_at_gap else "SequenceClassification",
            runtime,
            new_head=True,
            id2label=dict(enumerate(self.senses)),
            label2id={sense: index for index, sense in enumerate(self.senses)},
        )
        for name, weight in self.network.base_model.named_parameters():
            weight.requires_grad_(_layer_of(name) >= preset.frozen_layers)
        self.weights: Tensors = {
            n: w for n, w in self.network.named_parameters() if w.requires_grad
        }
        prefix = f"{self.network.base_model_prefix}."
        body = [weight for name, weight in self.weights.items() if name.startswith(prefix)]
        head = [weight for name, weight in self.weights.items() if not name.startswith(prefix)]
        groups = [{"params": body, "speed": 1}, {"params": head, "speed": preset.head_speed}]
        self.optimiser = torch.optim.AdamW(groups, fused=True)
        kind = self.network.device.type
        self.in_bf16 = torch.autocast(kind, torch.bfloat16, enabled=has_bf16(runtime.device))
        self.best: Tensors = {}
        self.best_accuracy, self.best_step = -1.0, 0

    def train(self, state: Path) -> None:
        """Leaves the best weights in `network`."""
        batches, between = self._batches(), self.preset.steps_between_checks
        done, saved = self._restore(state) if state.exists() else 0, time.monotonic()
        with task("Fine-tuning", len(batches) - done) as advance:
            for step, rows in enumerate(batches[done:], done + 1):
                self._step(step, len(batches), rows)
                if step % between == 0 or step == len(batches):
                    self._check(step)
                    if step - self.best_step >= self.preset.patience * between:
                        break
                if step % between == 0 or time.monotonic() - saved >= _SECONDS_BETWEEN_SAVES:
                    self._save(state, step)
                    saved = time.monotonic()
                advance(1)
        self.network.load_state_dict(self.best, strict=False)

    def _batches(self) -> list[list[int]]:
        lengths = [len(ids) for ids in self.tokenizer(self.texts)["input_ids"]]
        generator, size = random.Random(self.seed), self.preset.batch
        batches = []
        for _ in range(self.preset.epochs):
            rows = generator.sample(range(len(lengths)), len(lengths))
            span = size * _BATCHES_SORTED_TOGETHER
            for start in range(0, len(rows), span):
                alike = sorted(rows[start : start + span], key=lengths.__getitem__)
                group = [alike[first : first + size] for first in range(0, len(alike), size)]
                batches += generator.sample(group, len(group))
        return batches

    def _step(self, step: int, steps: int, rows: list[int]) -> None:
        # A seed for each step gives a resumed job the same dropout as an unbroken one.
        torch.manual_seed(self.seed << 32 | step)
        warm_up = self.preset.warm_up_steps
        share = step / warm_up if step <= warm_up else (steps - step + 1) / (steps - warm_up)
        for group in self.optimiser.param_groups:
            group["lr"] = self.preset.learning_rate * group["speed"] * share
        texts, labels = [self.texts[row] for row in rows], self.labels[rows]
        for part, batch in padded_batches(self.tokenizer, texts, _PASS_TOKENS):
            with self.in_bf16:
                found = logits(self.network.train(), batch).float()
            loss = cross_entropy(found, labels[part].to(found.device), reduction="sum")
            (loss / len(rows)).backward()
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
        self.optimiser.step()
        self.optimiser.zero_grad()

    def _check(self, step: int) -> None:
        with self.in_bf16:
            answers = probabilities(self.network.eval(), self.tokenizer, self.dev_texts).argmax(1)
        right = sum(self.senses[answer] == gold for answer, gold in zip(answers, self.dev_senses))
        if (accuracy := 100 * right / len(answers)) > self.best_accuracy:
            self.best_accuracy, self.best_step = accuracy, step
            self.best = {n: w.detach().to("cpu", torch.half) for n, w in self.weights.items()}

    def _save(self, state: Path, step: int) -> None:
        progress = [step, self.best_step, self.best_accuracy]
        tensors = {"progress": torch.tensor(progress, dtype=torch.float64)}
        tensors |= {f"best/{name}": weight.contiguous() for name, weight in self.best.items()}
        for name, weight in self.weights.items():
            parts = {"now": weight, **self.optimiser.state[weight]}
            tensors |= {f"{part}/{name}": tensor.contiguous() for part, tensor in parts.items()}
        with atomic_file(state) as draft:
            save_file(tensors, draft)

    def _restore(self, state: Path) -> int:
        tensors = load_file(state)
        step, best_step, self.best_accuracy = tensors.pop("progress").tolist()
        self.best_step = int(best_step)
        for key, tensor in tensors.items():
            part, _, name = key.partition("/")
            weight = self.weights[name]
            if part == "now":
                weight.data.copy_(tensor)
            elif part == "best":
                self.best[name] = tensor.clone()
            else:
                self.optimiser.state[weight][part] = tensor.to(weight.device, copy=True)
        return int(step)


def _layer_of(name: str) -> float:
    """The number of a weight's layer. Embeddings go with the lowest, and the rest are above all."""
    if number := re.search(r"\.(\d+)\.", name):
        return int(number[1])
    return 0 if "embeddings" in name else math.inf


@dataclass(frozen=True)
class Examples:
    """Examples of one relation type. `left_out` counts, by reason, those that are not used."""

    train: list[Example]
    dev: list[Example]
    left_out: Counter[str]


def choose_preset(name: str, encoder: AnyPath | None = None, epochs: int | None = None) -> Preset:
    if name.lower() not in PRESETS:
        raise InputError(f"The preset is one of {', '.join(PRESETS)}, not '{name}'.")
    preset = PRESETS[name.lower()]
    return replace(preset, encoder=str(encoder or preset.encoder), epochs=epochs or preset.epochs)


def gather(corpora: Sequence[Corpus], type: str, label: Callable[[str], str | None]) -> Examples:
    """Train and dev splits as examples. `label` gives a sense's label, or None for no label."""
    examples = Examples([], [], Counter())
    for corpus in corpora:
        for part, relations in zip((examples.train, examples.dev), train_and_dev(corpus, type)):
            for relation in relations:
                sense = relation.sense and label(in_text_order(relation.sense, relation))
                if (reason := _unusable(relation)) or not sense:
                    examples.left_out[reason or "no sense in the label set"] += 1
                    continue
                arg1, arg2 = clean_pair(relation)
                connective = lowered(relation.connective or "") if type == "Explicit" else ""
                part.append(((arg1, connective, arg2), sense))
    senses = {sense for _, sense in examples.train}
    if len(senses) < 2 or not examples.dev:
        reasons = "".join(f"; {n} left out: {why}" for why, n in examples.left_out.items())
        raise InputError(
            f"There are {len(examples.train)} {type.lower()} relations with {len(senses)} senses "
            f"to train on, and {len(examples.dev)} for development{reasons}. Training needs two "
            "senses and a development example. Give a larger corpus."
        )
    return examples


def train(
    job: Job,
    *,
    relations: str = "explicit",
    preset: str = "small",
    level: int = 2,
    encoder: str | None = None,
    epochs: int | None = None,
) -> Outcome:
    """A classifier of explicit relations becomes a whole model, in the paper's setting."""
    if (kind := relations.capitalize()) not in ("Explicit", "Implicit"):
        raise InputError(f"{option('relations')} is explicit or implicit, not '{relations}'.")
    chosen = choose_preset(preset, encoder, epochs)
    examples = gather(job.corpora, kind, partial(at_level, level=level))
    for reason, count in examples.left_out.items():
        notify(f"Left out, {reason}: {count:,}.")
    classifier = fine_tune(examples.train, examples.dev, chosen, job.seed, job.runtime)
    classifier.require_weights()
    accuracy = classifier.dev_accuracy
    sizes = f"{len(examples.train):,} {kind.lower()} relations"
    result = f"Accuracy on {len(examples.dev):,} development relations: {accuracy:.1f}."
    learnt = (
        f"{chosen.encoder}, fine-tuned (preset {chosen.name}, epochs {chosen.epochs}, "
        f"seed {job.seed}) on {sizes} of {'; '.join(job.sources)}. {result}"
    )
    ranker = Ranker(paper_connectives(), "en") if kind == "Explicit" else None
    write_model(job.folder, ranker, classifier, classifier.senses, learnt)
    return Outcome({("dev", "accuracy"): accuracy}, f"Trained on {sizes}. {result}")


def _unusable(relation: Relation) -> str | None:
    if not all(clean_pair(relation)):
        return "an empty argument"
    if relation.type == "Explicit" and not relation.connective:
        return "no connective"
    if relation.type == "Explicit" and not _arg1_comes_first(relation):
        return "not in the order Arg1, connective, Arg2"
    return None


def _arg1_comes_first(relation: Relation) -> bool:
    """A connective inside Arg2, as in "It also rained", counts as standing before it.

    The paper leaves out 14% of explicit relations. Of GDTB's this leaves out 15%; without the
    connectives inside Arg2, among them most of the adverbs, it would be 27%.
    """
    second = relation.connective_spans + relation.arg2_spans
    return in_connective_order(replace(relation, connective_spans=(), arg2_spans=second))
