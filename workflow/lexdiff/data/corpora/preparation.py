"""Second pass over a corpus: merge the shards' vocabularies and remap their token ids."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from pyarrow import feather

from lexdiff.data.corpora.corpus import BOUNDARY_ARRAYS, Corpus
from lexdiff.data.corpora.shards import tokenize_shard
from lexdiff.errors import LexdiffError
from lexdiff.io.files import write_json
from lexdiff.progress import logger
from lexdiff.stats.arrays import Integers
from lexdiff.text.bulk import index_strings

MAX_WORDS = 8_000_000  # rarer words share one id that no model trains
MAX_ROWS_IN_MEMORY = 3_000_000
VOCABULARY_ORDER = [("count", "descending"), ("word", "ascending")]
# Longer than a plausible word, in scripts that are written without spaces
UNSEGMENTED_TEXT_PATTERN = regex.compile(
    r"[\p{Han}\p{Hiragana}]{6}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20}"
)


def _read_vocabulary(block: Path) -> pa.Table:
    return feather.read_table(block.with_suffix(".arrow"), memory_map=True)


def _count_words(blocks: Sequence[Path]) -> tuple[pa.Table, int]:
    """Return the `MAX_WORDS` most frequent words with counts, and the number of distinct words.

    To bound memory, each pass counts one hash bucket.
    """
    bucket_count = sum(len(_read_vocabulary(block)) for block in blocks) // MAX_ROWS_IN_MEMORY + 1
    totals: list[pa.Table] = []
    distinct_count = 0
    for bucket in range(bucket_count):
        rows = pa.concat_tables(
            table.filter(table["hash"].to_numpy() % bucket_count == bucket)
            for table in map(_read_vocabulary, blocks)
        )
        words, ids = index_strings(rows["word"].combine_chunks())  # group_by is 3x slower
        counts = np.bincount(ids, rows["count"].to_numpy(), len(words)).astype(np.int64)
        totals.append(pa.table({"word": words, "count": counts}))
        distinct_count += len(words)
        if bucket == bucket_count - 1 or sum(map(len, totals)) > MAX_WORDS:
            totals = [pa.concat_tables(totals).sort_by(VOCABULARY_ORDER)[:MAX_WORDS]]
    return totals[0], distinct_count


def _iter_id_maps(blocks: Iterable[Path], words: pa.ChunkedArray) -> Iterator[Integers]:
    """Yield each block's map from local ids to indices in `words`.

    Every lookup builds a hash table of `words`, so blocks are looked up in batches.
    """

    def map_to_global_ids(columns: list[pa.ChunkedArray]) -> list[Integers]:
        joined = pa.chunked_array([c for column in columns for c in column.chunks], words.type)
        ids = pc.index_in(joined, words).fill_null(len(words)).to_numpy().astype(np.uint32)
        return np.split(ids, np.cumsum([len(column) for column in columns]))[:-1]

    batch: list[pa.ChunkedArray] = []
    row_count = 0
    for block in blocks:
        batch.append(_read_vocabulary(block)["word"])
        row_count += len(batch[-1])
        if row_count > MAX_ROWS_IN_MEMORY:
            yield from map_to_global_ids(batch)
            batch, row_count = [], 0
    yield from map_to_global_ids(batch)


def _write_tokens(directory: Path, blocks: Sequence[Path], words: pa.ChunkedArray) -> int:
    """Write the corpus ids and boundary arrays of `blocks`, and return the token count."""
    token_count, last_ends = 0, dict.fromkeys(BOUNDARY_ARRAYS, 0)
    with ExitStack() as stack:
        outputs = {
            name: stack.enter_context((directory / f"{name}.bin").open("wb"))
            for name in ("ids", *BOUNDARY_ARRAYS)
        }
        for block, id_map in zip(blocks, _iter_id_maps(blocks, words), strict=True):
            with np.load(block) as arrays:
                for name in BOUNDARY_ARRAYS:
                    ends = np.sort(arrays[name]).astype(np.int64) + token_count
                    is_new = np.diff(ends, prepend=last_ends[name]) > 0
                    outputs[name].write(ends[is_new].tobytes())
                    last_ends[name] = ends.max(initial=last_ends[name])
                ids = id_map[arrays["ids"]]
            outputs["ids"].write(ids.tobytes())
            token_count += len(ids)
    return token_count


def merge_shards(directory: Path, shards: Sequence[Path], tokenizer: str, name: str) -> None:
    """Merge the directories `shards`, made with `tokenizer`, into corpus `name` in `directory`."""
    paths = (path for shard in shards for path in shard.glob("*.npz"))
    blocks = sorted(paths, key=lambda path: path.name)
    vocabulary, distinct_count = _count_words(blocks) if blocks else (None, 0)
    if vocabulary is None or not distinct_count:
        raise LexdiffError(f"{name}: the corpus is empty: it contains no words")
    if distinct_count > MAX_WORDS:
        logger.warning(f"{name}: kept the {MAX_WORDS:,} most frequent of {distinct_count:,} words")
    top_words = vocabulary["word"][:1000].to_pylist()
    if sum(bool(UNSEGMENTED_TEXT_PATTERN.search(word)) for word in top_words) > len(top_words) / 10:
        logger.warning(f"{name}: tokens are whole clauses. Put spaces between the words.")

    vocabulary["count"].to_numpy().tofile(directory / "counts.bin")
    with (directory / "words.txt").open("w", encoding="utf-8", newline="") as stream:
        for batch in vocabulary.to_batches(100_000):
            stream.write("\n".join([*batch["word"].to_pylist(), ""]))
    token_count = _write_tokens(directory, blocks, vocabulary["word"])
    metadata = {
        "name": name,
        "tokenizer": tokenizer,
        "tokens": token_count,
        "words": distinct_count,
    }
    write_json(directory / "corpus.json", metadata)
    logger.info(f"{name}: {token_count:,} tokens, {distinct_count:,} distinct words")


def prepare_corpus(
    output_directory: Path,
    files: Sequence[Path],
    tokenizer: str = "text",
    format: str = "auto",
    column: str = "text",
) -> Corpus:
    """Run both passes over `files` as one shard, and return the corpus in `output_directory`."""
    output_directory.mkdir(parents=True, exist_ok=True)
    name = files[0].name + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    with tempfile.TemporaryDirectory(dir=output_directory) as shard_directory:
        tokenize_shard(Path(shard_directory), files, tokenizer, format, column)
        merge_shards(output_directory, [Path(shard_directory)], tokenizer, name)
    return Corpus(output_directory)
