import functools
import http.server
import os
import threading
from pathlib import Path

import pytest
from hypothesis import settings

# The tests of the shipped weights read the Hugging Face cache that `make models` fills.
HUB_CACHE = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / "huggingface"
os.environ.setdefault("HF_HOME", str(HUB_CACHE))
# Before lexdiff is imported: no test may reach a public host, or use the user's own cache.
os.environ.update(
    HF_HUB_OFFLINE="1", LEXDIFF_MIRROR=os.devnull, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1"
)
os.environ.update(
    http_proxy="http://127.0.0.1:9", https_proxy="http://127.0.0.1:9", no_proxy="127.0.0.1"
)
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[1] / "data/cache")

from lexdiff.data.corpora.preparation import prepare_corpus
from projects import Project, create_tiny_project
from sample_models import write_transformers
from samples import generate_topic_text, write_wordnet

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_itemcollected(item):
    if "project" in item.fixturenames:
        item.add_marker("slow")


@pytest.fixture(autouse=True)
def isolated_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def make_corpus(tmp_path_factory):
    def prepare_text(text, tokenizer="text"):
        directory = tmp_path_factory.mktemp("corpus")
        (directory / "text.txt").write_text(text)
        return prepare_corpus(directory / "ids", [directory / "text.txt"], tokenizer)

    return prepare_text


@pytest.fixture(scope="session")
def corpus(make_corpus):
    return make_corpus(generate_topic_text(600))


@pytest.fixture(scope="session")
def transformers_directory(tmp_path_factory):
    return write_transformers(tmp_path_factory.mktemp("transformers"))


@pytest.fixture(scope="session")
def wordnet(tmp_path_factory):
    return write_wordnet(tmp_path_factory.mktemp("mirror") / "wordnet")


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes a file into the working directory, which has the vectors `v.vec`."""

    def save_file(name, content):
        (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    monkeypatch.chdir(tmp_path)
    save_file("v.vec", "river 1 0\nwater 4 3\nloan 3 4\nmoney 0 1\nbank -7 2\n")
    return save_file


@pytest.fixture
def project(tmp_path) -> Project:
    return create_tiny_project(tmp_path / "my project")


class FaultyHandler(http.server.BaseHTTPRequestHandler):
    """Serves `server.files` with ranges. Each request takes the next of `server.faults`."""

    def do_GET(self):
        server = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.requests.append((self.path, start))
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, int) or self.path not in server.files:
            return self.send_error(fault or 404)
        start = 0 if fault == "no ranges" else start
        body = server.files[self.path][start:]
        is_throttled = str(fault).startswith("wait")
        self.send_response(429 if is_throttled else 206 if start else 200)
        if is_throttled:
            self.send_header("Retry-After", fault.split()[1])
        if fault == "gzip":
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault in ("drop", "hang") else body)
        if fault == "hang":
            server.closing.wait(60)

    def log_message(self, *_):
        pass


@pytest.fixture
def host():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), FaultyHandler) as server:
        server.files, server.faults, server.requests = {}, [], []
        server.url, server.closing = f"http://127.0.0.1:{server.server_port}", threading.Event()
        threading.Thread(target=functools.partial(server.serve_forever, 0.02), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
