"""The encoder, stop list and options that `senses`, `change` and `discover` share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lexdiff.api.stop_lists import load_language_stopwords
from lexdiff.config.tasks import SenseOptions
from lexdiff.config.types import validate_options
from lexdiff.data.datasets.usages import Usage
from lexdiff.errors import LexdiffError
from lexdiff.models.cached_encoder import add_disk_cache
from lexdiff.models.encoder import Encoder, encode_and_warn, get_calibration
from lexdiff.models.static.encoder import AverageEncoder
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats

if TYPE_CHECKING:
    from lexdiff.tasks.change.encoded_lemmas import EncodedLemma


class LemmaEncoder:
    """Groups usages in `languages` into lemmas, whose senses have `granularity`.

    `stopwords` is the user's list. None selects that of `languages`.
    """

    def __init__(
        self,
        encoder: Encoder,
        stopwords: frozenset[str] | None,
        languages: Sequence[str],
        granularity: float,
    ) -> None:
        self.granularity = validate_options(SenseOptions, granularity=granularity).granularity
        try:
            self.stopwords = load_language_stopwords(languages) if stopwords is None else stopwords
        except LexdiffError as error:
            if isinstance(encoder, AverageEncoder):  # its vectors depend on the list
                raise
            logger.warning(f"the senses' labels may have stop words. {error}")
            self.stopwords = frozenset()
        if isinstance(encoder, AverageEncoder):
            encoder = AverageEncoder(encoder.vectors, self.stopwords)
        self.encoder = add_disk_cache(encoder)

    def group_lemmas(
        self, usages: Sequence[Usage], vectors: Floats | None = None
    ) -> list[EncodedLemma]:
        """Return the lemmas of `usages`, which are encoded unless `vectors` is given."""
        from lexdiff.tasks.change.encoded_lemmas import group_by_lemma  # slow to import

        vectors = encode_and_warn(self.encoder, usages) if vectors is None else vectors
        threshold = get_calibration(self.encoder).sense_threshold
        return list(group_by_lemma(vectors, usages, threshold, self.granularity, self.stopwords))

    def reset_senses(self, usages: Sequence[Usage], keep_all: bool) -> list[Usage]:
        """Return `usages` without the senses that must be found anew.

        At the default granularity all stay if `keep_all`, and otherwise those of the lemmas with a
        `manual_sense`, which refers to them.
        """
        if self.granularity == 1 and keep_all:
            return list(usages)
        corrected = {usage.lemma for usage in usages if usage.manual_sense}
        if self.granularity != 1 and any(u.sense and u.lemma in corrected for u in usages):
            raise LexdiffError(
                "`manual_sense` refers to the column `sense`, which `granularity` would renumber. "
                "Choose `granularity` first, or remove one of these columns."
            )
        if keep_all and any(usage.sense for usage in usages):
            logger.warning(
                f"`granularity` is {self.granularity}, so the column `sense` is not used"
            )
        return [u if u.lemma in corrected else u._replace(sense="", sense_label="") for u in usages]
