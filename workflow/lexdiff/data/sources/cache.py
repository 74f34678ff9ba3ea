"""Download a catalogue source into the user cache, for use outside the workflow."""

import shutil
from pathlib import Path

from lexdiff.config.catalogue import load_catalogue
from lexdiff.io.cache import DOWNLOAD_KIND, get_entry_path, get_or_create
from lexdiff.paths import get_mirror


def get_cached_source(name: str) -> Path:
    """Return the directory with the verified files of the source `name`."""
    source, entry_name = load_catalogue()[name], f"{DOWNLOAD_KIND}/{name}"

    def build_entry(directory: Path) -> None:
        from lexdiff.data.sources.download import download_source  # slow to import

        entry = get_entry_path(entry_name, source.content_key, directory.parents[2])
        scratch_directory = Path(f"{entry}.partial")  # outside `directory`, to survive a kill
        if entry.is_dir():  # only the corrupt files of an existing entry are fetched again
            staging_directory = scratch_directory / ("members" if source.members else "files")
            shutil.copytree(entry, staging_directory, dirs_exist_ok=True)
        download_source(name, source, directory, scratch_directory, get_mirror())
        shutil.rmtree(scratch_directory)

    return get_or_create(entry_name, source.content_key, build_entry)
