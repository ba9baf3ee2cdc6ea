"""Measures of a tokenizer, and experiments with its settings. docs/metrics.md defines them."""

from typing import TYPE_CHECKING

from subwordlab._base import lazy_names

if TYPE_CHECKING:
    from subwordlab.corpus import read_parallel
    from subwordlab.metrics._comparison import (
        ONE_MEASURE,
        WITHIN_GROUPS,
        Comparison,
        compare,
        gap_text,
        interval_text,
    )
    from subwordlab.metrics._evaluate import TITLES, evaluate
    from subwordlab.metrics._experiments import language_mix, size_sweep
    from subwordlab.metrics._inputs import (
        ILLUSTRATION,
        Texts,
        Tokenizers,
        from_starter,
        named_tokenizers,
        reference_language,
        sample_of,
        sentences_by_language,
        with_groups,
    )
    from subwordlab.metrics._loss import encoded, worst_losses
    from subwordlab.metrics._model_card import model_card
    from subwordlab.metrics._morphemes import morpheme_scores
    from subwordlab.metrics._rank import rank
    from subwordlab.metrics._unseen import trained_on
    from subwordlab.metrics._vocabulary import NOT_SCRIPTS, vocabulary_overlap, vocabulary_scripts

__all__ = [
    "evaluate",
    "language_mix",
    "morpheme_scores",
    "rank",
    "read_parallel",
    "size_sweep",
    "vocabulary_overlap",
    "vocabulary_scripts",
]

__getattr__, __dir__ = lazy_names(__name__)
