"""The page's files, and the routes that only it calls. They may change in any release."""

import mimetypes
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Body, Depends, Header, HTTPException, Query, Request, Response
from pydantic import Field

from explicitate.api.sharing import SharedLabeller
from explicitate.core.messages import noticing
from explicitate.core.relations import RELATION_TYPES, Gap
from explicitate.review.store import Item, Store
from explicitate.review.uploads import Upload
from explicitate.review.workspace import DOWNLOADS, Change, Workspace, senses_of
from explicitate.server.admission import Admitted
from explicitate.server.messages import Answer, Language, Message, for_page

MAX_UPLOAD_BYTES = 50_000_000

_STATIC = Path(__file__).parent / "static"
# Not the system's table, which on Windows may call a script plain text.
_MEDIA_TYPES = mimetypes.MimeTypes()

Id = Annotated[str, Field(pattern="^[ -~]{1,80}$")]


class NewText(Message):
    text: str
    language: Language = None
    based_on: Id | None = None


class Again(Message):
    text: str | None = None
    language: Language = None


class NewPair(Message):
    first: str = Field(max_length=100_000)
    second: str = Field(max_length=100_000)
    language: Language = None
    review: Id | None = None
    replaces: Id | None = None


class Revision(Message):
    name: str | None = Field(None, min_length=1, max_length=200)
    removed: bool | None = None


class File(Message):
    name: str = Field(min_length=1, max_length=300)
    language: Language = None
    encoding: str | None = None
    sheet: str | None = None
    arg1: str | None = None
    arg2: str | None = None
    text_field: str | None = None
    id_field: str | None = None
    sentence_per_line: bool = False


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

    @router.get("/page/about")
    async def about() -> Answer:
        return Answer(
            {
                "model": model.version,
                "classes": model.classes,
                "senses": senses_of(model),
                "types": RELATION_TYPES,
                "downloads": DOWNLOADS,
                "max_bytes": MAX_UPLOAD_BYTES,
                "store": None if is_public else str(store.path),
            }
        )

    async def workspace(x_owner: Annotated[str, Header(max_length=80)] = "") -> Workspace:
        if is_public and len(x_owner) < 32:
            raise HTTPException(403, "This browser has sent no key to its work.")
        return Workspace(store, x_owner if is_public else "", model)

    router.include_router(_review_routes(Depends(workspace), model), prefix="/page")
    return router


def _review_routes(mine: Any, model: SharedLabeller) -> APIRouter:
    router = APIRouter(route_class=Admitted)
    # A small file can unpack to a large one, so they are handled one at a time.
    one_file = Lock()

    @router.get("/reviews")
    def listing(workspace: Workspace = mine) -> Answer:
        return Answer(workspace.listing())

    @router.post("/texts")
    def add_text(new: NewText, workspace: Workspace = mine) -> Answer:
        return Answer(workspace.add_text(new.text, new.language, new.based_on))

    @router.post("/pairs")
    def add_pair(new: NewPair, workspace: Workspace = mine) -> Answer:
        gap = Gap(new.first, new.second, language=new.language)
        review, item = workspace.add_pair(new.review, gap, new.replaces)
        return Answer({"review": review, "item": item.id})

    async def content(request: Request) -> bytes:
        return await request.body()

    @router.post("/files", max_body_size=MAX_UPLOAD_BYTES)
    def add_file(
        data: Annotated[bytes, Depends(content)],
        file: Annotated[File, Query()],
        workspace: Workspace = mine,
    ) -> Answer:
        with one_file:
            return Answer(workspace.add(Upload(**vars(file)).reviews(data, model)))

    @router.get("/reviews/{id}")
    def get(id: str, workspace: Workspace = mine) -> Answer:
        review = workspace.get(id)
        notices = [for_page(notice) for notice in review.notices]
        return Answer(vars(review) | {"items": [*map(_shown, review.items)], "notices": notices})

    @router.post("/reviews/{id}")
    def revise(id: str, revision: Revision, workspace: Workspace = mine) -> None:
        with workspace.opened() as stored:
            review = stored.get(id, items=False)
            stored.update(replace(review, name=revision.name or review.name))
            if revision.removed is not None:
                stored.set_removed(id, revision.removed)

    @router.post("/delete-removed")
    def delete_removed(workspace: Workspace = mine) -> None:
        with workspace.opened() as stored:
            stored.delete_removed()

    @router.post("/reviews/{id}/again")
    def again(id: str, new: Again, workspace: Workspace = mine) -> Answer:
        return Answer(workspace.add_again(id, new.text, new.language))

    @router.post("/reviews/{id}/label")
    def label(id: str, workspace: Workspace = mine) -> Answer:
        rows, more = workspace.label(id)
        return Answer({"found": {row.id: row.found for row in rows}, "more": more})

    @router.post("/reviews/{id}/carry")
    def carry(id: str, workspace: Workspace = mine) -> None:
        workspace.carry(id)

    @router.post("/reviews/{id}/changes")
    def change(id: str, changes: dict[str, Change], workspace: Workspace = mine) -> None:
        workspace.change(id, changes)

    @router.post("/download/{format}")
    def download(
        format: str, ids: Annotated[list[Id], Body()], workspace: Workspace = mine
    ) -> Response:
        notices: list[str] = []
        with one_file, noticing(notices.append):
            data = workspace.download(ids, format)
        # The page names the file, and notices are escaped, so no text reaches a header as it is.
        said = quote(for_page(" ".join(notices))["detail"][:600], errors="replace")
        headers = {"Content-Disposition": "attachment", "X-Notice": said}
        return Response(data, media_type="application/octet-stream", headers=headers)

    return router


def _shown(item: Item) -> dict[str, object]:
    """A row's other cells stay on the server."""
    labels, gap = item.labels and vars(item.labels), item.row and item.row["gap"]
    return vars(item) | {"labels": labels, "row": gap}
