"""A built-in model, fetched from a hub of the test's own, and then used with no network."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

COMMIT = "a" * 40
START = """
import pathlib, sys, explicitate
from explicitate.models import folder
folder.BUILTIN = pathlib.Path(sys.argv[1])
"""
OFFLINE = """
reached = []
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        reached.append(event)
        raise OSError("no network")
sys.addaudithook(refuse)
model, pair = explicitate.load("tiny"), ("The road was icy.", "The bus came late.")
found = [job(" ".join(pair)).relations for job in (model.parse, model.annotate)]
print(model.version, model.predict([pair])[0].status, all(found), reached)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        file = self.server.encoder / Path(self.path).name
        if f"/resolve/{COMMIT}/" not in self.path or not file.is_file():
            self.send_error(404)
            return
        content = file.read_bytes()
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def do_GET(self):
        if "/tree/" not in self.path:
            return self.do_HEAD()
        files = self.server.encoder.iterdir()
        tree = [
            {"type": "file", "path": f.name, "size": f.stat().st_size, "oid": f.name} for f in files
        ]
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(json.dumps(tree).encode())

    def log_message(self, *arguments):
        pass


def test_a_downloaded_model_does_every_job_offline(tmp_path, tiny_model, tiny_encoder):
    manifest = shutil.copytree(tiny_model, tmp_path / "builtin" / "tiny@1") / "model.json"
    written = json.loads(manifest.read_text())
    written["settings"]["encoder"] |= {"source": "tests/tiny", "revision": COMMIT}
    manifest.write_text(json.dumps(written))

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.encoder = tiny_encoder
        settings = {name: value for name, value in os.environ.items() if "HF_" not in name}
        settings |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "no_proxy": "127.0.0.1"}
        settings |= {"HF_HOME": str(tmp_path / "hub"), "EXPLICITATE_CACHE": str(tmp_path / "cache")}

        def run(program):
            command = [sys.executable, "-c", START + program, tmp_path / "builtin"]
            return subprocess.check_output(command, env=settings, text=True).strip()

        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        try:
            assert run("print(explicitate.download('Tiny@1').name)") == "tiny@1"
        finally:
            hub.shutdown()
    assert run(OFFLINE) == "tiny@1 ok True []"
