"""SigLIP's two halves come from one file of its publisher, each when it is needed."""

import re
import threading
from dataclasses import replace
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import load_file, save

from pgreel.ingest.features import text
from pgreel.ingest.networks import hub, store
from pgreel_extension.runtime.errors import PgreelError

TENSORS = {f"{tower}_model.{n}": np.arange(n, 300 + n, dtype="f4") for tower in ("text", "vision") for n in range(3)}
FILES = {"model.safetensors": save(TENSORS), "tokenizer.json": b"{}"}
RECIPE = replace(text.PICTURES, repository="publisher/model")


class Publisher(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "") if self.server.has_ranges else None
        content = FILES[name][int(wanted[1]) : int(wanted[2]) + 1] if wanted else FILES[name]
        self.send_response(403 if self.server.sent > self.server.limit else 206 if wanted else 200)
        for header in (
            ("Content-Length", len(content)),
            ("ETag", sha256(FILES[name]).hexdigest()),
            ("X-Repo-Commit", RECIPE.revision),
        ):
            self.send_header(*header)
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        self.server.sent += len(content)
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")  # The client reads it on import.
    from huggingface_hub import constants

    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.sent, server.limit, server.has_ranges = 0, np.inf, True
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path / "assets")
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(hub, "PIECE_BYTES", 500)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def downloaded(recipe):
    folder = hub.download(recipe)
    assert (folder / "tokenizer.json").read_bytes() == b"{}"
    tensors = load_file(folder / "model.safetensors")
    assert all((tensor == TENSORS[name]).all() for name, tensor in tensors.items())
    return sorted(tensors)


@pytest.mark.parametrize("prefix", ["text_model", "vision_model"])
def test_only_the_needed_half_is_downloaded_and_only_once(publisher, prefix, capsys):
    for _ in range(2):
        assert downloaded(replace(RECIPE, tensors=prefix)) == [f"{prefix}.{n}" for n in range(3)]
    assert publisher.sent < 0.6 * len(FILES["model.safetensors"])
    assert capsys.readouterr().err.count("Downloading the ") == 1


def test_an_interrupted_download_goes_on_where_it_stopped(publisher):
    publisher.limit = 2500
    with pytest.raises(PgreelError, match=r"could not download.*\n.*PGREEL_TEXT_MODEL"):
        hub.download(RECIPE)
    publisher.sent, publisher.limit = 0, np.inf
    assert len(downloaded(RECIPE)) == 3 and publisher.sent < 2500


def test_a_mirror_without_ranges_gives_the_whole_file(publisher):
    publisher.has_ranges = False
    assert downloaded(RECIPE) == sorted(TENSORS)


def test_the_half_for_phrases_is_not_waited_for_until_the_end_of_a_load(db, monkeypatch):
    may_arrive = threading.Event()

    def graph_of(recipe):
        assert recipe is text.PICTURES or may_arrive.wait(60)
        return b"graph"

    def stored():
        return {row.name for row in db.execute("SELECT name FROM reel.networks")}

    monkeypatch.setattr(store, "graph_of", graph_of)
    text.Text().finish(db, renewed=False)
    assert not stored()
    text.Text().prepare(db)
    assert stored() == {text.PICTURES.name}
    may_arrive.set()
    text.Text().finish(db, renewed=False)
    assert stored() == {recipe.name for recipe in (text.PICTURES, *text.FOR_SEARCHES)}
