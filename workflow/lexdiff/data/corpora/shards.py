"""First pass over a corpus: tokenise one shard's blocks, each with a local vocabulary."""

import zlib
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import feather

from lexdiff.data.corpora.blocks import BLOCK_BYTES, CorpusReadState, join_passages
from lexdiff.data.corpora.formats import iter_blocks
from lexdiff.io.archives import iter_entries
from lexdiff.progress import create_progress_bar
from lexdiff.text.bulk import DOCUMENT_END, Tokens, tokenize_bulk
from lexdiff.text.tokenizers import TOKENIZERS

MIN_GROUPS_PER_SHARD = 4

type BlockKey = tuple[int, int, int]  # indices of the file group, its entry and the block


def _group_files(files: Sequence[Path]) -> list[list[Path]]:
    """Group consecutive files up to `BLOCK_BYTES`. A larger file is a group by itself."""
    groups: list[list[Path]] = [[]]
    group_bytes = 0
    for path in files:
        file_bytes = path.stat().st_size
        if groups[-1] and group_bytes + file_bytes > BLOCK_BYTES:
            groups.append([])
            group_bytes = 0
        groups[-1].append(path)
        group_bytes += file_bytes
    return groups


def _iter_shard_texts(
    files: Sequence[Path], shard_index: int, shard_count: int, state: CorpusReadState
) -> Iterator[tuple[BlockKey, str, Hashable]]:
    """Yield the key and text of each block of one shard, and the task that it belongs to.

    A task is a stretch of the corpus that one shard reads, so its blocks may be concatenated.
    """
    groups = _group_files(files)
    for group_index, group in enumerate(groups):
        # A task is a whole group, unless groups are too few and large to balance the shards.
        is_split = len(groups) < MIN_GROUPS_PER_SHARD * shard_count
        is_split &= group[0].stat().st_size > BLOCK_BYTES
        if not is_split and group_index % shard_count != shard_index:
            continue
        entries, offset = (entry for path in group for entry in iter_entries(path)), 0
        for entry_index, entry in enumerate(entries):
            # Then a task is a run of an archive's members. The first entry may be the only one,
            # so each of its blocks is a task.
            run_index, offset = offset // BLOCK_BYTES, offset + entry.size
            is_split_by_block = is_split and entry_index == 0
            if is_split and entry_index and run_index % shard_count != shard_index:
                continue
            block_index, task = 0, (group_index, run_index if is_split else 0)
            for block_index, load_block in enumerate(iter_blocks(entry, state), 1):
                key = group_index, entry_index, block_index
                if not is_split_by_block or block_index % shard_count == shard_index:
                    yield key, join_passages(load_block()), key if is_split_by_block else task
            key = group_index, entry_index, block_index
            if not is_split_by_block or block_index % shard_count == shard_index:
                end_key = group_index, entry_index, block_index + 1
                yield end_key, DOCUMENT_END, key if is_split_by_block else task


def save_block(directory: Path, key: BlockKey, text: str, tokenizer: str) -> Tokens:
    """Tokenise `text` with `tokenizer`, save it as the block `key` in `directory`. Return it."""
    tokens = tokenize_bulk(text, TOKENIZERS[tokenizer], sentences=True)
    name = "-".join(f"{index:08}" for index in key)
    vocabulary = {
        "word": pa.array(tokens.words, pa.large_string()),
        "count": np.bincount(tokens.ids, minlength=len(tokens.words)),
        "hash": np.fromiter(map(zlib.crc32, map(str.encode, tokens.words)), np.uint32),
    }
    feather.write_feather(pa.table(vocabulary), directory / f"{name}.arrow", "uncompressed")
    line_ends = np.concatenate([tokens.line_ends, tokens.document_ends])
    np.savez(
        directory / f"{name}.npz",
        ids=tokens.ids,
        document_ends=tokens.document_ends,
        line_ends=line_ends,
        sentence_ends=np.concatenate([tokens.sentence_ends, line_ends]),
    )
    return tokens


def tokenize_shard(
    output_directory: Path,
    files: Sequence[Path],
    tokenizer: str,
    format: str = "auto",
    column: str = "text",
    shard_index: int = 0,
    shard_count: int = 1,
) -> None:
    """Tokenise the blocks of `files` that belong to shard `shard_index` of `shard_count`.

    The file names in `output_directory` sort into corpus order across all shards.
    """
    state = CorpusReadState(format, column)
    pending: list[str] = []
    pending_key, pending_length = (0, 0, 0), 0
    pending_task: Hashable = None
    total_bytes = sum(path.stat().st_size for path in files) // shard_count
    with create_progress_bar("Tokenising", total_bytes, "characters") as bar:
        for key, text, task in _iter_shard_texts(files, shard_index, shard_count, state):
            if pending:
                # Small documents are tokenised together. A DOCUMENT_END joins the block before it.
                has_capacity = pending_length < BLOCK_BYTES and pending[-1].endswith(DOCUMENT_END)
                if task != pending_task or not (has_capacity or text == DOCUMENT_END):
                    save_block(output_directory, pending_key, "".join(pending), tokenizer)
                    pending = []
            if not pending:
                pending_key, pending_task, pending_length = key, task, 0
            pending.append(text)
            pending_length += len(text)
            bar.update(len(text))
    if pending:
        save_block(output_directory, pending_key, "".join(pending), tokenizer)
    state.warn_skipped_records()
