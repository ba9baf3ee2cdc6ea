"""Corpora: reading files, Wikipedia, the starter corpus, sentences and word counts."""

from typing import TYPE_CHECKING

from subwordlab._base import lazy_names

if TYPE_CHECKING:
    from subwordlab.corpus._articles import fetched_path
    from subwordlab.corpus._chunks import chunks_of, count_chunks, summed
    from subwordlab.corpus._counts import (
        Counts,
        by_count,
        count_shards,
        count_words,
        luck,
        spool_and_count,
        thin_words,
        thinned,
    )
    from subwordlab.corpus._groups import BLANK, Sample, Sampler, group_called
    from subwordlab.corpus._holdout import hold_out, lab_sentences
    from subwordlab.corpus._line_index import LineIndex
    from subwordlab.corpus._load import lab_corpus, load_corpus
    from subwordlab.corpus._named import documents, is_from_starter, located, starter_sentences
    from subwordlab.corpus._parallel_text import read_parallel
    from subwordlab.corpus._samples import export_sentence_chunk_files, sample_and_combine
    from subwordlab.corpus._scripts import is_of_script, main_script
    from subwordlab.corpus._sentences import split_sentences
    from subwordlab.corpus._shards import Batch, Shards, fingerprint, spool
    from subwordlab.corpus._wikipedia import fetch_wikipedia

__all__ = [
    "LineIndex",
    "count_words",
    "export_sentence_chunk_files",
    "fetch_wikipedia",
    "hold_out",
    "lab_corpus",
    "lab_sentences",
    "load_corpus",
    "sample_and_combine",
    "split_sentences",
    "starter_sentences",
    "thin_words",
]

__getattr__, __dir__ = lazy_names(__name__)
