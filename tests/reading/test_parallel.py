"""Parallel text stays aligned, whatever it is read from."""

import pandas as pd
import pytest

from subwordlab import LabError
from subwordlab.reading.parallel import read_parallel

TEXTS = {"en": ['"Null," she said.', "NA"], "ko": ["없다고 했다.", "해당 없음"]}


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "frame"])
def test_tables(tmp_path, kind, capsys):
    frame = pd.DataFrame({"id": ["a1", "a2"], **TEXTS, "source": "news", "year": [1952, 1953]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    frame.to_parquet(tmp_path / "t.parquet")
    assert read_parallel(frame if kind == "frame" else tmp_path / f"t.{kind}") == TEXTS
    assert "as the languages: en, ko." in capsys.readouterr().err


def test_columns_choose_and_rename():
    frame = pd.DataFrame({"eng_Latn": TEXTS["en"], "id": ["satu", "dua"], "fr": ["un", "deux"]})
    assert list(read_parallel(frame, columns=["id", "fr"])) == ["id", "fr"]
    assert read_parallel(frame, columns={"en": "eng_Latn", "fr": "fr"})["en"] == TEXTS["en"]
    with pytest.raises(LabError, match="Did you mean 'eng_Latn'"):
        read_parallel(frame, columns=["eng_latn", "fr"])


def test_a_table_with_no_header(tmp_path):
    (tmp_path / "t.tsv").write_bytes("It rains.\t비가 온다.\nIt snows.\t눈이 온다.\n".encode())
    got = read_parallel(tmp_path / "t.tsv", columns=["en", "ko"])
    assert got == {"en": ["It rains.", "It snows."], "ko": ["비가 온다.", "눈이 온다."]}


def test_nested_translations_and_pairs():
    assert read_parallel([{"translation": {"en": "a", "ko": "가"}}]) == {"en": ["a"], "ko": ["가"]}
    assert list(read_parallel([{"source": "a", "target": "가"}])) == ["source", "target"]


def test_a_row_that_lacks_a_translation_leaves_every_language(tmp_path, capsys):
    (tmp_path / "t.tsv").write_bytes("en\tko\none\t하나\ntwo\t\nthree\t셋\n".encode("cp949"))
    got = read_parallel(tmp_path / "t.tsv", encoding="cp949")
    assert got == {"en": ["one", "three"], "ko": ["하나", "셋"]}
    assert "Left out 1 of 3 rows" in capsys.readouterr().err


def test_refusals():
    with pytest.raises(LabError):
        read_parallel({"en": "eng.dev", "ko": "kor.dev"})
    with pytest.raises(LabError, match="two languages"):
        read_parallel(pd.DataFrame({"text": ["a"]}))
    with pytest.raises(LabError, match="rows with text in all"):
        read_parallel(pd.DataFrame({"en": ["a", None], "ko": [None, "가"]}))
