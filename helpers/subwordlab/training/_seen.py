"""Which text a model has trained on, however it comes back: as a copy, a column or sentences.

Training leaves a hash of each sentence in the workspace. A hash lets a guess be confirmed, so these
are as private as the held-out text.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl
from xxhash import xxh3_64_intdigest

from subwordlab._base import atomic_path
from subwordlab.corpus import Shards
from subwordlab.tokenizer import Tokenizer
from subwordlab.training._heldout import private_file, private_folder, spellings_of
from subwordlab.training._run_folder import record_of

# Stored hashes depend on this rule. It is rougher than `split_sentences`, and far quicker.
_END = r"[.?!।](?:\s|$)|[。\t]"


def _sentences(texts: pl.DataFrame) -> pl.DataFrame:
    """Give each sentence of the column `text` a row, with its `hash`."""
    rows = texts.with_columns(pl.col("text").str.replace_all(_END, "\n").str.split("\n"))
    rows = rows.explode("text").with_columns(pl.col("text").str.strip_chars().cast(pl.Binary))
    return rows.with_columns(hash=np.fromiter(map(xxh3_64_intdigest, rows["text"].to_list()), "u8"))


def hashes_file(shards: Shards) -> Path:
    return private_folder() / f"{xxh3_64_intdigest(shards.fingerprint.encode()):016x}.trained"


def remember(shards: Shards, heldout: list[str]) -> None:
    """Store the hashes of what is trained on."""
    unseen = _sentences(pl.DataFrame({"text": ["", *heldout]}))["hash"].to_list()
    with atomic_path(hashes_file(shards)) as partial, partial.open("wb") as file:
        for shard in shards.texts():
            for texts in shard.to_frame().iter_slices(2000):
                hashes = _sentences(texts)["hash"]
                file.write(hashes.filter(~hashes.is_in(unseen)).to_numpy().tobytes())


def hashes_of(tok: Tokenizer) -> Path | None:
    """Return the file of a model's training sentences, if this machine has it."""
    return private_file(record_of(tok).get("corpus", {}).get("trained", ""), tok)


def seen_in(path: Path, texts: Iterable[str]) -> set[str]:
    """Return the texts of which more than half is in sentences that were trained on."""
    spellings = [(text, spelling) for text in texts for spelling in spellings_of(text)]
    rows = _sentences(pl.DataFrame(spellings, ["given", "text"], orient="row").with_row_index())
    stored = pl.Series(np.fromfile(path, "u8"))
    known = stored.filter(stored.is_in(rows["hash"].to_list())).to_list()
    size = pl.col("text").bin.size()
    is_seen = 2 * size.filter(pl.col("hash").is_in(known)).sum() > size.sum()
    return set(rows.filter(is_seen.over("index"))["given"])
