"""Fetch one file from a directory or over HTTP, with retries and range requests to resume."""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import requests
import urllib3

from lexdiff.errors import LexdiffError
from lexdiff.paths import resolve_path
from lexdiff.progress import Bar, logger

MAX_ATTEMPTS_WITHOUT_PROGRESS = 5
INITIAL_BACKOFF_SECONDS = 0.5
MAX_RETRY_AFTER_SECONDS = 900
TIMEOUT_SECONDS = (4, 60)  # to connect, and between bytes


class UnavailableError(LexdiffError):
    """A file cannot be fetched from the locations tried so far."""


class _RetryableError(Exception):
    """An HTTP status after which a retry may succeed."""

    def __init__(self, status: int, retry_after: str) -> None:
        super().__init__(f"HTTP {status}")
        self.retry_after_seconds = 0.0
        with suppress(urllib3.exceptions.InvalidHeader):
            self.retry_after_seconds = urllib3.Retry().parse_retry_after(retry_after)


def fetch_file(session: requests.Session, base: str, name: str, output: Path, bar: Bar) -> None:
    """Fetch the file `name` under the URL or directory `base` to `output`, updating `bar`."""
    if base.startswith(("http://", "https://")):
        _download_with_retries(session, f"{base.rstrip('/')}/{quote(name)}", output, bar)
    elif (path := resolve_path(base) / name).is_file():
        shutil.copyfile(path, output)
        bar.update(output.stat().st_size)
    else:
        raise UnavailableError(f"{path}: no such file")


def _download_with_retries(session: requests.Session, url: str, output: Path, bar: Bar) -> None:
    output.touch()
    failure_count, max_size = 0, output.stat().st_size
    bar.update(max_size)
    while True:
        try:
            return _download_remainder(session, url, output, bar)
        except requests.exceptions.SSLError as error:
            raise UnavailableError(
                f"{url}: its certificate cannot be trusted, or TLS failed. Behind a proxy, set "
                f"REQUESTS_CA_BUNDLE. ({str(error).rpartition('[SSL')[2].strip(':) ')})"
            ) from None
        except (_RetryableError, requests.RequestException, urllib3.exceptions.HTTPError) as error:
            cause = str(error)
            is_unreachable = isinstance(error, requests.ConnectionError) and "Max retries" in cause
            delay = error.retry_after_seconds if isinstance(error, _RetryableError) else 0
        if is_unreachable and not failure_count:  # a host that has responded once is retried
            raise UnavailableError(f"{url}: the host cannot be reached")
        size = output.stat().st_size
        failure_count = 1 if size > max_size else failure_count + 1
        max_size = max(max_size, size)
        if failure_count == MAX_ATTEMPTS_WITHOUT_PROGRESS:
            raise UnavailableError(f"{url}: failed {failure_count} times, last with {cause}")
        if delay > MAX_RETRY_AFTER_SECONDS:
            raise UnavailableError(f"{url}: {cause}; try again in {delay / 60:.0f} minutes")
        if delay:
            logger.info(f"{url}: {cause}; waiting {delay:.0f} s (Retry-After)")
        time.sleep(max(delay, INITIAL_BACKOFF_SECONDS * 2 ** (failure_count - 1)))


def _download_remainder(session: requests.Session, url: str, output: Path, bar: Bar) -> None:
    offset = output.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
    with session.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        status = response.status_code
        if status == 416:  # no bytes remain; the caller verifies the checksum
            return
        if status >= 500 or status in (408, 429):
            raise _RetryableError(status, response.headers.get("Retry-After", ""))
        if not response.ok:
            raise UnavailableError(f"{url}: HTTP {status}")
        with output.open("ab" if status == 206 else "wb") as stream:
            # Some hosts declare a .gz file gzip-encoded. Its checksum covers the compressed bytes.
            for chunk in response.raw.stream(1 << 16, not url.endswith((".gz", ".tgz"))):
                stream.write(chunk)
                bar.update(len(chunk))
