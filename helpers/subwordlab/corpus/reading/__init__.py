"""Read files and objects as rows. Every caller goes through `rows`."""

from subwordlab.corpus.reading._archives import signature_of
from subwordlab.corpus.reading._limits import BATCH_SIZE, DOCUMENT_CHARACTERS
from subwordlab.corpus.reading._reading import (
    READING_OPTIONS,
    Account,
    Columns,
    Reading,
    known_encoding,
)
from subwordlab.corpus.reading._rows import as_dicts, rows
from subwordlab.corpus.reading._sources import Corpus, File, Sources, as_sources, find_files
from subwordlab.corpus.reading._text import guess_encoding, is_text

__all__: list[str] = []
