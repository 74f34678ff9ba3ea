"""`lexdiff.discover`: find the words that changed, with no word list."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from lexdiff.api.corpus_inputs import Corpora, open_corpora
from lexdiff.api.loading import load
from lexdiff.api.model import Model
from lexdiff.api.results import add_columns
from lexdiff.api.studies import LemmaEncoder
from lexdiff.config.options import DISCOVER_DEFAULTS as DEFAULTS
from lexdiff.config.options import MODEL_DEFAULTS
from lexdiff.config.tasks import DiscoveryOptions
from lexdiff.config.types import validate_options
from lexdiff.errors import LexdiffError
from lexdiff.io.csv_files import write_frame
from lexdiff.io.outputs import require_writable, validate_suffix
from lexdiff.text.lemmas import parse_language_code


def discover(
    corpora: Corpora,
    model: str | Path | Model = MODEL_DEFAULTS.model,
    *,
    period: int | None = DEFAULTS.period,
    group_column: str | None = DEFAULTS.group_column,
    order: Sequence[object] | None = DEFAULTS.order,
    language: str = DEFAULTS.language,
    top: int = DEFAULTS.top,
    min_count: int = DEFAULTS.min_count,
    limit: int | None = DEFAULTS.limit,
    granularity: float = DEFAULTS.granularity,
    report: str | Path | None = DEFAULTS.report,
    senses: str | Path | None = DEFAULTS.senses,
    seed: int = DEFAULTS.seed,
    format: str = DEFAULTS.format,
    column: str = DEFAULTS.column,
) -> pd.DataFrame:
    """Screen the whole vocabulary for change, and rank the best candidates.

    Parameters
    ----------
    corpora, period, group_column, language, seed, format, column : as for `usages`.
    model : the usage encoder, or its name for `load`.
    top : the number of candidates that the screen passes to `model`.
    min_count : the fewest occurrences of a lemma that is screened.
    limit : the maximum number of usages per word and group. Default: 120 / groups, at least 15.
    order, granularity, report : as for `Model.change`.
    senses : a path at which to also write the usages that were read, with their senses.

    Returns
    -------
    The table of `Model.change`, whose p, q and intervals allow for the selection.

    Examples
    --------
    >>> table = lexdiff.discover("speeches", period=40, report="change.html")
    """
    from lexdiff.reporting.change_page import run_change_study  # slow to import
    from lexdiff.tasks.change.discovery import discover_changes
    from lexdiff.tasks.change.encoded_lemmas import tabulate_senses
    from lexdiff.tasks.change.units import MIN_USAGES

    options = validate_options(DiscoveryOptions, top=top, min_count=min_count, order=order)
    for name, value, minimum in (("limit", limit, MIN_USAGES), ("seed", seed, 0)):
        if value is not None and value < minimum:
            raise LexdiffError(f"`{name}` must be at least {minimum}, got {value}")
    model = model if isinstance(model, Model) else load(model)
    language = parse_language_code(language)
    encoder = LemmaEncoder(model.encoder, model.stopwords, [language], granularity)
    page_path, senses_path = (
        Path(path).expanduser() if path else None for path in (report, senses)
    )
    if senses_path:
        validate_suffix(senses_path, "CSV", [".xlsx"])
    with open_corpora(corpora, format, column, group_column, period) as opened:
        input_files = [*model.files, *(path for corpus in opened for path in corpus.files)]
        for path in filter(None, (page_path, senses_path)):
            require_writable(path, input_files)
        found = discover_changes(
            opened, encoder.encoder, options, limit, language, encoder.stopwords, seed
        )
    lemmas = encoder.group_lemmas(found.usages, found.vectors)
    if senses_path:
        write_frame(add_columns(found.table, tabulate_senses(lemmas, found.usages)), senses_path)
    description = model.encoder.description
    table = run_change_study(lemmas, found.groups, page_path, description, found.screened_count)
    return table.reset_index(drop=True)
