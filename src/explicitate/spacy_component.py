"""The spaCy component: `nlp.add_pipe("explicitate")`.

Every `spacy.Language()` imports this module, so what is heavy is imported on use.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import tee
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from explicitate.api.labeller import Labeller
from explicitate.api.loading import load
from explicitate.api.models import copy_model
from explicitate.core.documents import Document
from explicitate.core.runtime import Runtime
from explicitate.models.folder import DEFAULT_MODEL

_MULTILINGUAL = ("xx", "mul")


@Language.factory(
    "explicitate",
    default_config={"model": DEFAULT_MODEL, "device": "cpu", "threads": None, "parse": False},
    assigns=["doc._.relations", "doc.spans"],
)
def make_component(
    nlp: Language, name: str, model: str, device: str, threads: int | None, parse: bool
) -> "RelationLabeller":
    if not Doc.has_extension("relations"):
        Doc.set_extension("relations", default=())
    language = None if nlp.lang in _MULTILINGUAL else nlp.lang
    return RelationLabeller(model, Runtime(device, threads), language, parse)


@dataclass(eq=False)
class RelationLabeller:
    """Sets `doc._.relations`, and the span groups `arg1` and `arg2` in the same order.

    With `parse` the relations are all that `Labeller.parse` finds, and otherwise `annotate`'s.
    The model loads on first use, since `from_disk` may yet replace it with the saved copy.
    """

    model: str | Path
    runtime: Runtime
    language: str | None
    parse: bool = False
    # By process id: a model's threads do not survive the fork of `nlp.pipe(n_process=...)`.
    _loaded: dict[int, Labeller] = field(default_factory=dict, repr=False)

    def __call__(self, doc: Doc) -> Doc:
        [labelled] = self.pipe([doc])
        return labelled

    def pipe(self, docs: Iterable[Doc], *, batch_size: int | None = None) -> Iterator[Doc]:
        """Label a stream. The model batches its work across Docs, whatever `batch_size` is."""
        from explicitate.io.results.schema import document_record

        if os.getpid() not in self._loaded:
            self._loaded[os.getpid()] = load(self.model, **vars(self.runtime))
        model = self._loaded[os.getpid()]
        label = model.parse_many if self.parse else model.annotate_many
        waiting, ahead = tee(docs)
        texts = (Document("", doc.text, language=self.language) for doc in ahead)
        for doc, document in zip(waiting, label(texts)):
            # A tuple, because that is what DocBin gives back.
            found = doc._.relations = tuple(document_record(document)["relations"])
            for name in ("arg1", "arg2"):
                doc.spans[name] = [_span(doc, r, r[name]["start"], r[name]["end"]) for r in found]
            doc.spans["connective"] = [
                _span(doc, record, *piece)
                for record, relation in zip(found, document.relations)
                for piece in relation.connective_spans
            ]
            yield doc

    def to_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> None:
        """Copy the model's folder, so that the saved pipeline keeps its answers anywhere."""
        copy_model(self.model, Path(path))

    def from_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> "RelationLabeller":
        self.model = Path(path).absolute()
        self._loaded.clear()
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self, _loaded={}))


def _span(doc: Doc, relation: dict[str, Any], start: int, end: int) -> Span | None:
    label = relation["sense"] or relation["type"]
    return doc.char_span(start, end, label, span_id=relation["id"], alignment_mode="expand")
