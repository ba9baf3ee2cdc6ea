"""load_corpus, and corpora that are already in Python."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from datasets import Dataset, DatasetDict, IterableDataset

import subwordlab as swl
from support import Read

CELLS = ["서울은 크다.", None, " ", "আমি\r\nপড়ি।"]
KEPT = ["서울은 크다.", "আমি\nপড়ি।"]
TABLE = {"id": [1, 2, 3, 4], "text": CELLS}
OBJECTS = {
    "list": lambda: CELLS,
    "generator": lambda: (cell for cell in CELLS),
    "batches": lambda: iter([CELLS[:2], CELLS[2:]]),
    "dict rows": lambda: ({"id": 1, "Text": cell} for cell in CELLS),
    "dict": lambda: TABLE,
    "array": lambda: np.array(CELLS),
    "Series": lambda: pd.Series(CELLS, dtype="string"),
    "DataFrame": lambda: pd.DataFrame(TABLE, index=[9, 9, 2, 1]),
    "Polars": lambda: pl.DataFrame(TABLE),
    "Arrow": lambda: pl.DataFrame(TABLE).to_arrow(),
    "Dataset": lambda: Dataset.from_dict({"text": CELLS[::-1]}).select([3, 2, 1, 0]),
    "column": lambda: Dataset.from_dict(TABLE)["text"],
    "IterableDataset": lambda: Dataset.from_dict(TABLE).to_iterable_dataset(),
}


@pytest.mark.parametrize("kind", OBJECTS)
def test_objects(kind):
    read = Read(OBJECTS[kind]())
    assert read == KEPT
    assert read.skipped == {"missing value": 1, "blank": 1}


def test_an_open_file_and_a_list_of_words():
    assert Read(io.StringIO("a\nb\n")) == ["a", "b"]
    assert Read(["data", "tests", "hello"]) == ["data", "tests", "hello"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (iter([]), "generator can be read only once"),
        ([], "no text"),
        (pd.DataFrame({"text": []}), "no text"),
        (None, "Cannot read a corpus"),
        (b"bytes", "Cannot read a corpus"),
        (["a b", object()], "not text.*<object"),
        ({"en": "a"}, "lists of one length"),
        ({"id": [1], "text": ["a", "b"]}, "lists of one length"),
        (DatasetDict(train=Dataset.from_dict(TABLE)), r"corpus\['train'\]"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(swl.LabError, match=message):
        swl.load_corpus(source)


def test_the_starter_corpus_stands_in_and_says_so(capsys):
    korean = swl.corpus.lab_corpus("enko", where={"corpus": "kowiki"})
    assert "starter corpus" in capsys.readouterr().err
    assert set(korean["corpus"]) == {"kowiki"}
    assert {"id", "title", "text"} <= set(korean.column_names)


def test_a_fetched_corpus_is_preferred_except_by_starter(workspace, capsys):
    (workspace / "data").mkdir()
    pd.DataFrame({"text": KEPT}).to_parquet(workspace / "data" / "enko_filtered.parquet")
    assert list(swl.load_corpus("enko")["text"]) == KEPT
    assert "enko_filtered.parquet" in capsys.readouterr().err
    assert len(swl.load_corpus("starter")) >= 300


def test_files_with_different_columns_are_stacked(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("id,text\n007,one\n8,\n")
    (tmp_path / "b.jsonl").write_text('{"id": 2, "Text": "two", "note": "\\ud800"}')
    (tmp_path / "c.txt").write_text("three")
    assert swl.load_corpus(tmp_path).to_dict() == {
        "id": ["007", "2", None],
        "text": ["one", "two", "three"],
        "note": [None, "\ufffd", None],
    }
    assert "Skipped 1 (blank: 1)" in capsys.readouterr().err


def test_another_text_column_displaces_nothing():
    row = swl.load_corpus([{"text": "a", "ko": "가"}], text_column="ko")[0]
    assert row == {"original_text": "a", "text": "가"}


def test_a_stream_has_a_shard_for_each_file_and_can_be_read_twice(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"lang,text\nen,{name}1\nko,{name}2\n")
    stream = swl.load_corpus(tmp_path, where={"lang": ["ko"]}, streaming=True)
    assert isinstance(stream, IterableDataset) and stream.num_shards == 2
    expected = [{"lang": "ko", "text": "a2"}, {"lang": "ko", "text": "b2"}]
    assert list(stream) == list(stream) == list(pickle.loads(pickle.dumps(stream))) == expected
    assert sorted(row["text"] for row in stream.shuffle(seed=1)) == ["a2", "b2"]
    assert [row["text"] for row in swl.load_corpus(CELLS, streaming=True)] == KEPT


def test_a_stream_reads_late_but_refuses_early(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"fine line\n" * 500_000 + b"\xff")
    assert next(iter(swl.load_corpus(tmp_path, streaming=True))) == {"text": "fine line"}
    with pytest.raises(swl.LabError, match="no column 'lang'"):
        swl.load_corpus(tmp_path, where={"lang": "ko"}, streaming=True)
