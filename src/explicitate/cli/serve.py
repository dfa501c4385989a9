"""`serve`: the page for reviewing, and the HTTP API."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from typer import Option

from explicitate.cli.options import ModelChoice
from explicitate.cli.terminal import note
from explicitate.core.errors import InputError, require_extra
from explicitate.core.messages import listening, notify


def serve(
    choice: ModelChoice,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port; 0 takes a free one.")] = 8000,
    token: Annotated[
        str | None,
        Option(envvar="EXPLICITATE_TOKEN", help="Work only for requests with this bearer token."),
    ] = None,
    reviews: Annotated[
        Path | None,
        Option(
            envvar="EXPLICITATE_REVIEWS",
            dir_okay=False,
            help="The file that keeps the page's work. Default: one in your data folder.",
        ),
    ] = None,
    drain_seconds: Annotated[
        int, Option(min=0, help="How long to go on taking requests after being told to stop.")
    ] = 0,
    browser: Annotated[bool, Option(help="On loopback, open the page in a browser.")] = True,
) -> None:
    """Serve a page for reviewing relations, and an HTTP API."""
    needed = ("fastapi", "uvicorn", "httptools", "prometheus_client")
    require_extra("server", *needed, purpose="The server")
    from explicitate.review.store import Store
    from explicitate.server.app import create_server, is_loopback, open_port, url_of
    from explicitate.server.key import open_in_browser, page_key

    if token is not None and not (token and all("!" <= character <= "~" for character in token)):
        raise InputError("A token is one or more ASCII letters, digits or signs, with no space.")
    store = Store(reviews)
    # The port comes first: loading a model can take minutes, and the port may be taken.
    with open_port(host, port) as listener:
        model = choice.load()
        if token is None and not is_loopback(listener):
            note("Warning: anyone who can reach this port can use the model. See --token.")
        key, url = token or page_key(), url_of(listener)
        server = create_server(
            model, listener, store, key, token=token, drain_seconds=drain_seconds
        )
        # uvicorn raises the signal again once it has drained, and that is no failure.
        signal.signal(signal.SIGTERM, server.handle_exit)
        notify(f"Serving {model.name} at {url} (Ctrl+C stops it)")
        # Whoever set a token knows it, and would not want it in a log.
        link = f"{url}/#key={quote(key)}"
        notify(f"The page is at {url if token else link}")
        if browser and is_loopback(listener):
            open_in_browser(link)
        with suppress(KeyboardInterrupt), listening(None):
            server.run([listener])
