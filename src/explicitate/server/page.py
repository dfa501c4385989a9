"""The page's files, and the routes that only it calls. They may change in any release."""

import mimetypes
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Body, Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import Field

from explicitate.api.sharing import SharedLabeller
from explicitate.core.messages import noticing
from explicitate.core.relations import RELATION_TYPES, Gap
from explicitate.review.pairs import gap_of
from explicitate.review.store import DAMAGED, Change, Item, Store
from explicitate.review.uploads import Upload
from explicitate.review.workspace import DOWNLOADS, Known, Workspace, senses_of
from explicitate.server.admission import Admitted, Handler
from explicitate.server.messages import Answer, Language, for_page

MAX_UPLOAD_BYTES = 50_000_000
MAX_NOTICES = 20

_STATIC = Path(__file__).parent / "static"

Id = Annotated[str, Field(pattern="^[ -~]{1,80}$")]
# Fields of a request's JSON object.
Text = Annotated[str, Body()]
Argument = Annotated[str, Body(max_length=100_000)]
State = Annotated[int, Body()]
Stated = Annotated[Language, Body(embed=True)]
OptionalId = Annotated[Id | None, Body()]


class _Telling(Admitted):
    """A route whose notices go into a header, which the page shows."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def tell(request: Request) -> Response:
            notices: list[str] = []
            with noticing(notices.append):
                response = await handle(request)
            told = for_page(" ".join(dict.fromkeys(notices)))["detail"][:600]
            response.headers["X-Notice"] = quote(told, errors="replace")
            return response

        return tell


def add_page_files(app: FastAPI) -> None:
    # The table of Windows may call these plain text, which a browser would not use.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_route("/", lambda request: FileResponse(_STATIC / "index.html"))


def page_routes(model: SharedLabeller, store: Store, is_public: bool) -> APIRouter:
    """A server that other machines can reach shows each browser only its own work."""
    router = APIRouter(prefix="/page", route_class=_Telling, include_in_schema=False)
    # A small file can unpack to a large one, so they are handled one at a time.
    one_file = Lock()

    async def workspace_of(x_owner: Annotated[str, Header(max_length=80)] = "") -> Workspace:
        if is_public and len(x_owner) < 32:
            raise HTTPException(403, "This browser has not said whose work it wants.")
        return Workspace(store, x_owner if is_public else "", model.model, model.read)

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
    def add_text(text: Text, language: Stated = None, workspace: Workspace = mine) -> str:
        return workspace.add_text(text, language)

    @router.post("/pairs")
    def add_pair(
        first: Argument,
        second: Argument,
        language: Stated = None,
        review: OptionalId = None,
        replaces: OptionalId = None,
        workspace: Workspace = mine,
    ) -> dict[str, str]:
        review, item = workspace.add_pair(review, Gap(first, second, language=language), replaces)
        return {"review": review, "item": item.id}

    @router.post("/files", max_body_size=MAX_UPLOAD_BYTES)
    def add_file(
        upload: Annotated[Upload, Depends()],
        data: Annotated[bytes, Body()] = b"",
        language: Language = None,
        known: Known = "ask",
        workspace: Workspace = mine,
    ) -> list[str]:
        with one_file:
            reviews = replace(upload, language=language).reviews(data, model.model)
            return workspace.add(reviews, known)

    @router.get("/reviews/{id}")
    def get(id: str, since: int = -1, workspace: Workspace = mine) -> Answer:
        """All of it, or only the items that have changed `since` a revision, and no head."""
        with workspace.opened() as stored:
            review, earlier = stored.entry(id), stored.earlier(id)
            with noticing(review.notices.append):
                items = [*map(_shown, stored.items(id, since=since))] if review.head else []
        if not review.head:  # It is shown empty, so that it can be removed.
            review = replace(review, head={"sentences": []}, notices=[f"This one {DAMAGED}"])
        notices = [*map(for_page, review.notices[:MAX_NOTICES])]
        shown = vars(review) | {"items": items, "earlier": earlier, "notices": notices}
        shown["edit"] = review.edit and vars(review.edit)
        return Answer({name: each for name, each in shown.items() if name != "head" or since < 0})

    @router.post("/reviews/{id}")
    def revise(
        id: str,
        name: Annotated[str | None, Body(max_length=200)] = None,
        removed: Annotated[bool, Body()] = False,
        workspace: Workspace = mine,
    ) -> None:
        workspace.revise(id, name, removed)

    @router.post("/delete")
    def delete(revisions: dict[str, int], workspace: Workspace = mine) -> None:
        with workspace.opened() as stored:
            for id, revision in revisions.items():
                stored.delete(id, revision)

    @router.post("/reviews/{id}/edit")
    def edit(
        id: str, seen: State, text: Text, language: Stated = None, workspace: Workspace = mine
    ) -> int:
        return workspace.edit(id, seen, text, language)

    @router.post("/reviews/{id}/again")
    def again(id: str, language: Stated = None, workspace: Workspace = mine) -> int:
        return workspace.again(id, language)

    @router.post("/reviews/{id}/label")
    def label(id: str, workspace: Workspace = mine) -> bool:
        return workspace.label(id)

    @router.post("/reviews/{id}/back")
    def go_back(id: str, seen: State, state: State, workspace: Workspace = mine) -> None:
        workspace.go_back(id, seen, state)

    @router.post("/reviews/{id}/changes/{state}")
    def change(
        id: str, state: int, changes: dict[str, Change], workspace: Workspace = mine
    ) -> Answer:
        return Answer(workspace.change(id, state, changes))

    @router.post("/download/{format}")
    def download(
        format: str, ids: Annotated[list[Id], Body()], workspace: Workspace = mine
    ) -> Response:
        with one_file:
            data = workspace.download(ids, format)
        # The page names the file, so no text reaches a header as it is.
        headers = {"Content-Disposition": "attachment"}
        return Response(data, media_type="application/octet-stream", headers=headers)

    return router


def _shown(item: Item) -> dict[str, object]:
    """A row's other cells stay on the server."""
    labels, gap = item.labels and vars(item.labels), item.row and vars(gap_of(item))
    return vars(item) | {"labels": labels, "row": gap}
