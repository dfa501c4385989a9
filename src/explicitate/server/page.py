"""The page's files, and the routes that only it calls. They may change in any release."""

import mimetypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Body, Depends, Header, HTTPException, Request, Response
from pydantic import Field

from explicitate.api.sharing import SharedLabeller
from explicitate.core.messages import noticing
from explicitate.core.relations import RELATION_TYPES, Gap
from explicitate.review.store import Change, Item, Store
from explicitate.review.uploads import Upload
from explicitate.review.workspace import DOWNLOADS, Known, Workspace, senses_of
from explicitate.server.admission import Admitted
from explicitate.server.messages import Answer, Language, Message, for_page

MAX_UPLOAD_BYTES = 50_000_000
MAX_NOTICES = 20

_STATIC = Path(__file__).parent / "static"
# Not the system's table, which on Windows may call a script plain text.
_MEDIA_TYPES = mimetypes.MimeTypes()

Id = Annotated[str, Field(pattern="^[ -~]{1,80}$")]


class InLanguage(Message):
    language: Language = None


class NewText(InLanguage):
    text: str


class Edit(NewText):
    seen: int


class Return(Message):
    seen: int
    state: int


class NewPair(InLanguage):
    first: str = Field(max_length=100_000)
    second: str = Field(max_length=100_000)
    review: Id | None = None
    replaces: Id | None = None


class Entry(Message):
    name: str | None = Field(None, min_length=1, max_length=200)
    removed: bool = False


def page_routes(model: SharedLabeller, store: Store, is_public: bool) -> APIRouter:
    """A server that other machines can reach shows each browser only its own work."""
    router = APIRouter()
    files = {path.name: path.read_bytes() for path in _STATIC.iterdir()}

    @router.get("/static/{name}")
    async def static(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name], media_type=_MEDIA_TYPES.guess_type(name)[0])

    @router.api_route("/", methods=["GET", "HEAD"])
    async def index() -> Response:
        return await static("index.html")

    router.include_router(_review_routes(model, store, is_public))
    return router


def _review_routes(model: SharedLabeller, store: Store, is_public: bool) -> APIRouter:
    router = APIRouter(prefix="/page", route_class=Admitted)
    # A small file can unpack to a large one, so they are handled one at a time.
    one_file = Lock()

    async def workspace_of(x_owner: Annotated[str, Header(max_length=80)] = "") -> Workspace:
        if is_public and len(x_owner) < 32:
            raise HTTPException(403, "This browser has not said whose work it wants.")
        return Workspace(store, x_owner if is_public else "", model.model, model.read)

    async def content(request: Request) -> bytes:
        return await request.body()

    mine = Depends(workspace_of)

    @router.get("/about")
    async def about() -> Answer:
        return Answer(
            {
                "model": model.version,
                "classes": model.classes,
                "senses": senses_of(model.model),
                "types": RELATION_TYPES,
                "downloads": DOWNLOADS,
                "max_bytes": MAX_UPLOAD_BYTES,
                "store": None if is_public else str(store.path),
            }
        )

    @router.get("/reviews")
    def listing(workspace: Workspace = mine) -> Answer:
        return Answer(workspace.listing())

    @router.post("/texts")
    def add_text(new: NewText, workspace: Workspace = mine) -> Answer:
        with _telling() as told:
            return Answer(workspace.add_text(new.text, new.language), headers=told())

    @router.post("/pairs")
    def add_pair(new: NewPair, workspace: Workspace = mine) -> Answer:
        gap = Gap(new.first, new.second, language=new.language)
        with _telling() as told:
            review, item = workspace.add_pair(new.review, gap, new.replaces)
            return Answer({"review": review, "item": item.id}, headers=told())

    @router.post("/files", max_body_size=MAX_UPLOAD_BYTES)
    def add_file(
        data: Annotated[bytes, Depends(content)],
        upload: Annotated[Upload, Depends()],
        language: Language = None,
        known: Known = "ask",
        workspace: Workspace = mine,
    ) -> Answer:
        with one_file, _telling() as told:
            reviews = replace(upload, language=language).reviews(data, model.model)
            return Answer(workspace.add(reviews, known), headers=told())

    @router.get("/reviews/{id}")
    def get(id: str, since: int = -1, workspace: Workspace = mine) -> Answer:
        """All of it, or only the items that have changed `since` a revision, and no head."""
        with workspace.opened() as stored:
            review, earlier = stored.get(id, items=False), stored.earlier(id)
            with noticing(review.notices.append):
                items = [*map(_shown, stored.items(id, since=since))]
        notices = [*map(for_page, review.notices[:MAX_NOTICES])]
        shown = vars(review) | {"items": items, "earlier": earlier, "notices": notices}
        shown["edit"] = review.edit and vars(review.edit)
        return Answer({name: each for name, each in shown.items() if name != "head" or since < 0})

    @router.post("/reviews/{id}")
    def revise(id: str, entry: Entry, workspace: Workspace = mine) -> None:
        workspace.revise(id, entry.name, entry.removed)

    @router.post("/delete")
    def delete(revisions: dict[str, int], workspace: Workspace = mine) -> None:
        with workspace.opened() as stored:
            for id, revision in revisions.items():
                stored.delete(id, revision)

    @router.post("/reviews/{id}/edit")
    def edit(id: str, new: Edit, workspace: Workspace = mine) -> int:
        return workspace.edit(id, new.seen, new.text, new.language)

    @router.post("/reviews/{id}/again")
    def again(id: str, new: InLanguage, workspace: Workspace = mine) -> int:
        return workspace.again(id, new.language)

    @router.post("/reviews/{id}/label")
    def label(id: str, workspace: Workspace = mine) -> bool:
        return workspace.label(id)

    @router.post("/reviews/{id}/back")
    def go_back(id: str, to: Return, workspace: Workspace = mine) -> None:
        workspace.go_back(id, to.seen, to.state)

    @router.post("/reviews/{id}/changes/{state}")
    def change(
        id: str, state: int, changes: dict[str, Change], workspace: Workspace = mine
    ) -> Answer:
        return Answer(workspace.change(id, state, changes))

    @router.post("/download/{format}")
    def download(
        format: str, ids: Annotated[list[Id], Body()], workspace: Workspace = mine
    ) -> Response:
        with one_file, _telling() as told:
            data = workspace.download(ids, format)
        # The page names the file, so no text reaches a header as it is.
        headers = {"Content-Disposition": "attachment", **told()}
        return Response(data, media_type="application/octet-stream", headers=headers)

    return router


@contextmanager
def _telling() -> Iterator[Callable[[], dict[str, str]]]:
    """Yield what gives the notices so far, as a header that the page shows."""
    notices: list[str] = []

    def header() -> dict[str, str]:
        return {"X-Notice": quote(for_page(" ".join(notices))["detail"][:600], errors="replace")}

    with noticing(notices.append):
        yield header


def _shown(item: Item) -> dict[str, object]:
    """A row's other cells stay on the server."""
    labels, gap = item.labels and vars(item.labels), item.row and item.row["gap"]
    return vars(item) | {"labels": labels, "row": gap}
