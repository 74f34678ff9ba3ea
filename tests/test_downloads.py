"""Source downloads from a local HTTP server: retries, resumption, mirrors and checksums."""

import gzip
import hashlib
import io
import socket
import sys
import zipfile
from pathlib import Path

import pytest

from lexdiff.config.catalogue import load_catalogue
from lexdiff.config.data import Source
from lexdiff.data.sources import transfer
from lexdiff.data.sources.download import download_source
from lexdiff.errors import LexdiffError

DATA = bytes(range(256)) * 4096


def describe_file(path, data):
    return {"path": path, "bytes": len(data), "checksum": f"md5:{hashlib.md5(data).hexdigest()}"}


@pytest.fixture
def fetch(host, tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "INITIAL_BACKOFF_SECONDS", 0)
    host.files["/origin/a b"] = host.files["/origin/a%20b"] = DATA
    (output_directory := tmp_path / "out").mkdir()

    def fetch_source(mirror=None, **source):
        fields = {"url": f"{host.url}/origin", "files": [describe_file("a b", DATA)]} | source
        download_source("name", Source(**fields), output_directory, tmp_path / "scratch", mirror)
        return {path.name: path.read_bytes() for path in output_directory.iterdir()}

    return fetch_source


def test_dropped_connection_resumes_and_5xx_is_retried(fetch, host):
    host.faults = ["drop", 503, "drop"]
    assert fetch() == {"a b": DATA}
    offsets = [start for _, start in host.requests]
    assert offsets == [0, len(DATA) // 2, len(DATA) // 2, len(DATA) * 3 // 4]


def test_download_restarts_without_range_support(fetch, host):
    host.faults = ["drop", "no ranges"]
    assert fetch() == {"a b": DATA}


def test_corrupt_partial_file_is_replaced(fetch, tmp_path):
    (tmp_path / "scratch/files").mkdir(parents=True)
    (tmp_path / "scratch/files/a b.part").write_bytes(b"wrong")
    assert fetch() == {"a b": DATA}


@pytest.mark.parametrize(
    ("faults", "body", "message"),
    [
        ([], b"other", "wrong checksum"),
        ([404], DATA, "HTTP 404"),
        ([500] * 5, DATA, "failed 5 times"),
    ],
    ids=["checksum", "404", "500"],
)
def test_failed_download_leaves_output_empty(fetch, host, tmp_path, faults, body, message):
    host.faults, host.files["/origin/a%20b"] = faults, body
    with pytest.raises(LexdiffError, match=message):
        fetch()
    assert not list((tmp_path / "out").iterdir())


def test_unreachable_host_error_names_the_mirror(fetch):
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        with pytest.raises(LexdiffError, match=r"(?s)cannot be reached.*LEXDIFF_MIRROR"):
            fetch(url=f"http://127.0.0.1:{unused_socket.getsockname()[1]}")


def test_complete_mirror_opens_no_connection(fetch, host, tmp_path):
    (tmp_path / "mirror/name").mkdir(parents=True)
    (tmp_path / "mirror/name/a b").write_bytes(DATA)
    assert fetch(str(tmp_path / "mirror")) == {"a b": DATA}
    assert not host.requests


def test_mirror_url_is_tried_first(fetch, host, capsys):
    host.files["/mirror/name/a%20b"] = b"damaged"
    assert fetch(f"{host.url}/mirror/") == {"a b": DATA}
    assert [path for path, _ in host.requests] == ["/mirror/name/a%20b", "/origin/a%20b"]
    assert "wrong checksum" in capsys.readouterr().err


@pytest.mark.parametrize("mirrored_name", ["a.zip", "member"])
def test_mirror_provides_archive_or_members(fetch, host, tmp_path, mirrored_name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("name/member", b"inside")
        archive.writestr("../unlisted", b"")
    (tmp_path / "mirror/name").mkdir(parents=True)
    (tmp_path / "mirror/name" / mirrored_name).write_bytes(
        buffer.getvalue() if mirrored_name == "a.zip" else b"inside"
    )
    source = {
        "files": [describe_file("a.zip", buffer.getvalue())],
        "members": [describe_file("member", b"inside")],
    }
    assert fetch(str(tmp_path / "mirror"), **source) == {"member": b"inside"}
    assert not host.requests


def test_every_source_has_terms_citation_and_location():
    for name, source in load_catalogue().items():
        assert source.terms, name
        assert source.citation, name
        assert bool(source.bring) != bool(source.url and source.files), name


def test_408_is_retried_and_retry_after_is_honoured(fetch, host, monkeypatch):
    monkeypatch.setattr(transfer.time, "sleep", (delays := []).append)
    host.faults = [408, "wait 7"]
    assert fetch() == {"a b": DATA}
    assert delays == [0, 7]


def test_excessive_retry_after_fails_immediately(fetch, host):
    host.faults = ["wait 3600"]
    with pytest.raises(LexdiffError, match="try again in 60 minutes"):
        fetch()


def test_gz_file_stays_compressed_despite_content_encoding(fetch, host):
    host.files["/origin/a.gz"], host.faults = (compressed := gzip.compress(DATA)), ["gzip"]
    assert fetch(files=[describe_file("a.gz", compressed)]) == {"a.gz": compressed}


def test_tls_failure_is_reported(fetch, host):
    with pytest.raises(LexdiffError, match="certificate cannot be trusted, or TLS failed"):
        fetch(url=host.url.replace("http", "https"))


@pytest.mark.parametrize("has_gensim", [True, False])
def test_demo_corpus_comes_from_gensim_or_its_url(host, tmp_path, monkeypatch, has_gensim):
    source = load_catalogue()["lee-news"].model_copy(update={"url": host.url})
    expected = Path(source.find_installed_copy()[0], "lee_background.cor").read_bytes()
    host.files["/lee_background.cor"] = expected
    if not has_gensim:
        monkeypatch.setitem(sys.modules, "gensim", None)
    download_source("lee-news", source, tmp_path / "out", tmp_path, None)
    assert (tmp_path / "out/lee_background.cor").read_bytes() == expected
    assert len(host.requests) == (not has_gensim)
