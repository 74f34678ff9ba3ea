"""Download all files of a source from a mirror or its URL, and verify their checksums."""

import shutil
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import requests

from lexdiff.config.data import Source, SourceFile
from lexdiff.data.sources.transfer import UnavailableError, fetch_file
from lexdiff.errors import LexdiffError
from lexdiff.io.files import hash_file, move_path
from lexdiff.progress import create_progress_bar, logger

MIRROR_HINT = "Set LEXDIFF_MIRROR (or mirror: in config.yaml) to a directory or URL that contains"


def _find_checksum_error(path: Path, file: SourceFile) -> str | None:
    algorithm, expected = file.checksum.split(":")
    if (actual := hash_file(path, algorithm)) == expected:
        return None
    return f"wrong checksum (expected {algorithm} {expected}, got {actual})"


def _fetch_files(name: str, files: Sequence[SourceFile], bases: list[str], directory: Path) -> None:
    """Fetch each file from the first of `bases` with a valid copy, unless `directory` has one."""
    total_bytes = sum(file.bytes or 0 for file in files)
    bar = create_progress_bar(f"Fetching {name}", total_bytes, "bytes")
    with bar, requests.Session() as session:
        for file in files:
            destination = directory / file.path
            if destination.exists() and not _find_checksum_error(destination, file):
                continue
            destination.parent.mkdir(parents=True, exist_ok=True)
            partial_path = destination.with_name(f"{destination.name}.part")
            failures = []
            # An existing partial file may be corrupt, so each base then gets a second attempt.
            for base in bases * (2 if partial_path.exists() else 1):
                try:
                    fetch_file(session, base, file.path, partial_path, bar)
                except UnavailableError as error:
                    failures.append(str(error))
                    continue
                if not (problem := _find_checksum_error(partial_path, file)):
                    break
                failures.append(f"{base.rstrip('/')}/{file.path}: {problem}")
                partial_path.unlink()
            else:
                details = "".join(f"\n  {failure}" for failure in dict.fromkeys(failures))
                label = f"{name}/{file.path}"
                raise UnavailableError(f"Cannot get {label}:{details}\n{MIRROR_HINT} {label}.")
            for failure in failures:
                if "checksum" in failure:
                    logger.warning(f"Ignored {failure}")
            partial_path.replace(destination)


def _extract_members(name: str, source: Source, archive_directory: Path, directory: Path) -> None:
    prefixes = ("", f"{name}/")
    members = {prefix + member.path: member for member in source.members for prefix in prefixes}
    for file in source.files:
        with zipfile.ZipFile(archive_directory / file.path) as archive:
            for member_name in members.keys() & archive.namelist():
                destination = directory / members[member_name].path
                destination.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member_name) as stream, destination.open("wb") as output:
                    shutil.copyfileobj(stream, output)
    for member in source.members:
        if not (path := directory / member.path).exists() or _find_checksum_error(path, member):
            raise LexdiffError(f"{name}: the archive has no {member.path} with {member.checksum}")


def download_source(
    name: str, source: Source, output_directory: Path, scratch_directory: Path, mirror: str | None
) -> None:
    """Write the files of `source`, called `name`, into the empty `output_directory`.

    `mirror` is tried first. `scratch_directory` keeps partial downloads, so that a retry resumes.
    """
    name = source.folder or name
    mirrors = [f"{mirror.rstrip('/')}/{name}"] if mirror else []
    if source.members:
        with suppress(UnavailableError):  # the mirror may have the archive instead
            _fetch_files(name, source.members, mirrors, scratch_directory / "members")
            move_path(scratch_directory / "members", output_directory)
            return
    bases = [*mirrors, *source.find_installed_copy(), *filter(None, [source.url])]
    download_directory = scratch_directory / "files"
    _fetch_files(name, source.files, bases, download_directory)
    if source.members:
        _extract_members(name, source, download_directory, output_directory)
    elif source.join:
        with (output_directory / source.join).open("wb") as output:
            for file in source.files:
                with (download_directory / file.path).open("rb") as stream:
                    shutil.copyfileobj(stream, output)
    else:
        move_path(download_directory, output_directory)
