"""The key that keeps a machine's other users out of the page, and opening a browser with it."""

import secrets
import threading
import webbrowser
from contextlib import suppress
from html import escape
from pathlib import Path

from platformdirs import user_data_path


def page_key() -> str:
    """The same at every start, so that a browser's copy stays good, if a file can be written."""
    key = secrets.token_hex(24)
    with suppress(OSError, ValueError):
        path = _private_file("page.key")
        if len(kept := path.read_text("ascii").strip()) >= len(key):
            return kept
        path.write_text(key, "ascii")
    return key


def open_in_browser(link: str) -> None:
    """By way of a file, since every user of the machine can read a browser's command line."""
    with suppress(OSError):
        path = _private_file("open-page.html")
        path.write_text(f'<meta http-equiv="refresh" content="0; url={escape(link)}">', "utf-8")
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[path.as_uri()], daemon=True).start()


def _private_file(name: str) -> Path:
    path = user_data_path("explicitate", ensure_exists=True) / name
    if not path.exists():
        path.touch(0o600)
    return path
