"""Files as people save them give the same documents as clean ones."""

import codecs
import csv
import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from subwordlab import LabError
from subwordlab.reading.parallel import read_parallel
from subwordlab_tools.cli import main
from support import Read

TEXTS = ['She said "hi", twice; then left.', "서울은 크다, 정말.", "আমি বই পড়ি। তুমি?"]
KOREAN = ["똠방각하는 소설이다.", "서울은 대한민국의 수도이다."]
FRAME = pd.DataFrame({"id": [1, 2, 3], "text": TEXTS, "lang": ["en", "ko", "bn"]})


@pytest.fixture
def read(tmp_path):
    """Write a file, and return its documents. They are left in `read.last` too."""

    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        read.last = Read(path, **options)
        return read.last

    return read


CLEAN = {
    "a.txt": "\n".join(TEXTS) + "\n",
    "a.csv": FRAME.to_csv(index=False, lineterminator="\n"),
    "a.tsv": FRAME.to_csv(index=False, lineterminator="\n", sep="\t"),
    "a.jsonl": FRAME.to_json(orient="records", lines=True, force_ascii=False),
    "a.json": FRAME.to_json(orient="records", indent=2, force_ascii=False),
}
SAVED = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "cr cr lf": lambda text: text.replace("\n", "\r\r\n").encode(),
    "blank rows": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "column case": lambda text: text.replace("text", "TEXT").encode(),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", CLEAN)
def test_every_way_of_saving_gives_the_same_documents(read, name, way):
    assert read(name, SAVED[way](CLEAN[name])) == TEXTS
    assert read(name.upper(), SAVED[way](CLEAN[name])) == TEXTS


@pytest.mark.parametrize("name", ["a b.txt", "a,b.txt", "한글 বই.txt", "a[1].txt", "-a", "test.de"])
def test_any_legal_file_name(read, tmp_path, name):
    assert read(name, CLEAN["a.txt"]) == TEXTS
    assert Read(str(tmp_path / name)) == TEXTS


def test_cp949_is_recognised_and_said_aloud(read):
    assert read("a.txt", "\n".join(KOREAN).encode("cp949")) == KOREAN
    assert "cp949" in read.last.said
    assert read("a.txt", "\n".join(KOREAN).encode("cp949"), encoding="EUC-KR") == KOREAN


def test_a_little_cp949_among_much_english(read):
    lines = ["The river runs past the town."] * 200 + KOREAN[1:]
    assert read("a.txt", "\n".join(lines).encode("cp949")) == lines


def test_control_characters_and_a_stray_nul_are_no_sign_of_a_binary_file(read):
    assert read("a.txt", b"\x1b[31mred\x1b[0m\na\0b\n") == ["\x1b[31mred\x1b[0m", "ab"]


@pytest.mark.parametrize("plain_rows", [0, 500])
def test_a_table_in_cp1252_with_a_few_pound_signs(read, plain_rows):
    texts = ["The baker painted the window."] * plain_rows + ["It cost £5 then.", "And £20 now."]
    assert read("a.csv", pd.DataFrame({"text": texts}).to_csv().encode("cp1252")) == texts
    assert "as cp1252" in read.last.said


def test_utf_8_after_megabytes_of_ascii(read):
    lines = ["x" * 999] * 2500 + ["It’s a café."]
    assert read("a.txt", "\n".join(lines)) == lines


def test_cp949_after_megabytes_of_ascii(read):
    lines = ["x" * 999] * 2500 + KOREAN
    assert read("a.txt", "\n".join(lines).encode("cp949")) == lines


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("It’s John’s café, isn’t it? He’s sure she’s right.", "cp1252"),
        ("这是一个用中文写的句子，我们喜欢学习语言。", "gb18030"),
        ("これは日本語の文章です。", "cp932"),
        ("Это предложение написано по-русски.", "cp1251"),
        ("ภาษาไทยเป็นภาษาที่สวยงามมาก", "cp874"),
    ],
)
def test_other_encodings_are_recognised_and_said_aloud(read, text, encoding):
    assert read("a.txt", text.encode(encoding)) == [text]
    assert f"as {encoding}" in read.last.said
    assert read("a.txt", text.encode(encoding), encoding=encoding) == [text]


def test_an_unknown_encoding_is_refused(read):
    with pytest.raises(LabError, match="no encoding named 'korean-ish'"):
        read("a.txt", "a", encoding="korean-ish")


@pytest.mark.parametrize("name", CLEAN)
def test_one_bad_byte_is_located_or_skipped(read, name):
    content = CLEAN[name].encode().replace("크".encode(), b"\xff")
    line = content[: content.index(b"\xff")].count(b"\n") + 1
    with pytest.raises(LabError, match=rf"{name}, line {line}, .*--bad-bytes skip"):
        read(name, content)
    assert read(name, content, bad_bytes="skip") == [TEXTS[0], TEXTS[2]]
    assert read.last.skipped == {"bad bytes": 1}


def test_a_bad_byte_deep_in_a_file(read):
    with pytest.raises(LabError, match="line 30,001,"):
        read("a.txt", ("가" * 50 + "\r\n").encode() * 30_000 + b"a\xffb\n")


def test_only_lf_and_cr_end_a_line(read):
    assert read("a.txt", "a\u2028b\x85c\x0cd\ne") == ["a\u2028b\x85c\x0cd", "e"]


def test_joined_files_leave_no_byte_order_mark(read):
    assert read("a.txt", "\ufeffa\n\ufeffb\n") == ["a", "b"]
    assert read("a.csv", "\ufeffid,text\n1,a\n\ufeffid,text\n2,b\n") == ["a", "b"]
    assert read.last.skipped == {"repeated header": 1}


def test_cells_stay_as_typed(read):
    cells = ["null", "NA", "None", "007", "1e3", "=1+1", " padded "]
    assert read("a.csv", "id,text\n" + "".join(f"1,{cell}\n" for cell in cells)) == cells


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("column", ["text", "review"])
@pytest.mark.parametrize("title", ["", "My corpus\nSaved in May, by me\n\n", "Text\n"])
def test_delimiters_quoting_and_titles(read, delimiter, quoting, column, title):
    table = FRAME.rename(columns={"text": column}).to_csv(sep=delimiter, quoting=quoting)
    assert read("a.csv", title + table) == TEXTS
    assert read.last.skipped["line above the table"] == len(title.strip().splitlines())


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "sep=;\nid;text\n1;a, b\n", ["a, b"]),
        ("a.csv", 'id, text\n1, "a, b"\n2, c\n', ["a, b", "c"]),
        ("a.csv", "id,text,,\n1,a,,\n,,,\n2,b,,,\n", ["a", "b"]),
        ("a.csv", 'id,text\n1,"a\r\nb"\n', ["a\nb"]),
        ("a.csv", 'id,text\n1,"Hi" she said\n2,5" nail\n', ['"Hi" she said', '5" nail']),
        ("a.csv", 'text\na, b\n"c, d"\n"e", f\n', ["a, b", "c, d", '"e", f']),
        ("a.csv", "Well, I came.\nThen, I saw.\n", ["Well, I came.", "Then, I saw."]),
        ("a.csv", "1,I came here.\n2,I saw it.\n", ["I came here.", "I saw it."]),
        ("a.csv", "apple\npear\n", ["apple", "pear"]),
        ("a.csv", "text,2024\na,1\n", ["a"]),
        ("a.tsv", 'no\treview\n1\t"a\nb\nc\nd"\n', ["a\nb\nc\nd"]),
        ("a.csv", "Details,,Values\nno,review,stars\n1,Very good.,3\n", ["Very good."]),
        ("a.csv", "```csv\ntext\na\n```\n", ["a"]),
        ("a.json", '```json\n// notes\n[{"text": "a"}]\n```', ["a"]),
        ("a.csv", "번호,본문\n1,가나\n", ["가나"]),
        ("a.csv", "리뷰\n정말 좋은 영화다.\n별로였다.\n", ["정말 좋은 영화다.", "별로였다."]),
        ("a.tsv", 'id\ttext\n1\t"open\n2\tmid\n3\tshut"\n', ['"open', "mid", 'shut"']),
        ("a.tsv", 'text\tid\n"open\t1\nshut"\t2\n', ['"open', 'shut"']),
        ("a.tsv", 'text\n"open\nmid\nshut"\n', ['"open', "mid", 'shut"']),
        ("a.tsv", 'id\ttext\n1\t"never\n2\tb\n', ['"never', "b"]),
        ("a.tsv", 'id\ttext\n1\t"Go."\n2\t"A," I said.\n', ['"Go."', '"A," I said.']),
        ("a.tsv", 'id\ttext\n1\t"a\nb"\n2\t"say ""c"""\n', ["a\nb", 'say "c"']),
        ("a.tsv", 'id\ttext\n1\t"a, b"\n2\tc\n', ["a, b", "c"]),
        ("excel.txt", "id\ttext\n1\ta\n", ["a"]),
        ("a.txt", "text\na\tb\n", ["text", "a\tb"]),
        ("a.txt", '{"text": "a"}\n', ['{"text": "a"}']),
        ("wiki_00", '{"text": "a"}\n{"text": "b"}\n', ["a", "b"]),
        ("a.json", '{"text": "a"}\n{"text": "b"}\n', ["a", "b"]),
        ("a.jsonl", '{"text": "a"}\n"b"\n', ["a", "b"]),
        ("a.json", '{\n"text": "a"\n}\n{\n"text": "b"\n}', ["a", "b"]),
        ("a.json", '{"data": {"items": [{"text": "a"}, {"text": "b"}]}}', ["a", "b"]),
        ("a.json", '["a", null, "b"]', ["a", "b"]),
        ("a.json", '{"text": "a", "links": [{"to": "b"}]}', ["a"]),
        ("a.json", '{"version": 1, "data": [{"text": "a"}, {"text": "b"}]}', ["a", "b"]),
        ("a.json", '{"text": ["a", "b"]}', ["a", "b"]),
        ("a.jsonl", '{"id": 1, "meta": {"body": "a b"}}\n', ["a b"]),
        ("a.jsonl", '{"text": ["a", "b"]}\n{"text": 7}\n', ["a\nb", "7"]),
    ],
)
def test_layouts(read, name, content, expected):
    assert read(name, content) == expected


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split"])
def test_json_as_pandas_writes_it(read, orient):
    assert read("a.json", FRAME.to_json(orient=orient)) == TEXTS


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_very_long_cell(read, name):
    text = "가나, 다\n" * 100_000 + "x" * 2_500_000
    frame = pd.DataFrame({"id": [1], "text": [text]})
    assert read(name, frame.to_csv() if "csv" in name else json.dumps({"text": text})) == [text]


@pytest.mark.parametrize("first", ["Author\tJane Doe", "Home|About|Text"])
def test_prose_under_a_line_like_a_header_is_no_table(read, first):
    lines = [first, *(f"This is line {n} of the story." for n in range(60))]
    assert read("a.txt", "\n".join(lines)) == lines


def test_a_column_by_number_in_a_text_file(read):
    rows = "".join(f"{n}|{text}|{text.upper()}\n" for n, text in enumerate(KOREAN))
    assert read("a.txt", rows, text_column="2") == KOREAN


@pytest.mark.parametrize(
    ("name", "value", "options", "expected"),
    [
        ("a.jsonl", {"id": 1, "story": TEXTS[0], "tags": ["film", "japan"]}, {}, TEXTS[:1]),
        (
            "a.json",
            {"id": 1, "messages": [{"content": text} for text in TEXTS]},
            {"text_column": "messages.content"},
            ["\n".join(TEXTS)],
        ),
        ("a.json", json.loads(FRAME.to_json(orient="table")), {}, TEXTS),
        ("a.json", {"columns": [{"name": "a"}], "data": [[text] for text in TEXTS]}, {}, TEXTS),
    ],
)
def test_the_rows_of_a_file_that_is_one_object(read, name, value, options, expected):
    assert read(name, json.dumps(value), **options) == expected


def test_the_account_counts_by_reason(read):
    rows = [{"text": "a\ud800b"}, {"text": None}, {"text": float("nan")}, {"text": " "}, {"id": 1}]
    assert read("a.jsonl", "\n".join(map(json.dumps, rows))) == ["a\ufffdb"]
    assert read.last.said == (
        "Read 1 document. Skipped 4 (blank: 1, missing value: 3). "
        "Repaired 1 (lone surrogate replaced: 1).\n"
    )


def test_the_one_plain_column_is_said_aloud(read):
    table = FRAME.rename(columns={"text": "review"}).assign(url="https://example.org/a")
    assert read("a.csv", table.to_csv()) == TEXTS
    assert "'review'" in read.last.said


def test_several_candidates_are_listed(read):
    table = pd.DataFrame({"english": TEXTS, "korean": TEXTS}).to_csv(index=False)
    with pytest.raises(LabError, match="'english', 'korean'.*--text-column"):
        read("a.csv", table)
    assert read("a.csv", table, text_column="Korean") == TEXTS
    with pytest.raises(LabError, match="no column 'french'.*'english', 'korean'"):
        read("a.csv", table, text_column="french")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "no text"),
        ("a.txt", "\n \n", "no text"),
        ("a.csv", "id,text\n", "no text"),
        ("a.csv", "\n", "no text"),
        ("a.json", "[]", "no text"),
        ("a.csv", "text,text\na,b\n", "Cannot tell which column"),
        ("a.csv", 'id,text\n1,a\n2,"open\n3,b\n', "quote never closes.*line 3"),
        ("a.csv", "id,text\n1,a\n2,b,c\n", "too many cells.*line 3"),
        ("a.jsonl", '{"text": "a"}\n{"text": oops}\n', "Not valid JSON.*line 2"),
        ("a.jsonl", '{"text": "a"}\n{"text": "cut', "Not valid JSON.*line 2"),
        ("a.json", '[{"text": "a"},', "Not valid JSON.*cut short"),
        ("a.json", '{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "train, test"),
        ("a.txt", "%PDF-1.7 words", "not text"),
        ("a.xlsx", b"PK\x03\x04\x14\0\0\0", "no text.*binary file"),
        ("a.bin", bytes(range(256)), "no text.*binary file"),
    ],
)
def test_refusals_name_their_cause(read, name, content, message):
    with pytest.raises(LabError, match=message):
        read(name, content)


def parquet(table):
    content = io.BytesIO()
    pq.write_table(table, content, row_group_size=2)
    return content.getvalue()


def test_parquet(read):
    assert read("a.PARQUET", parquet(pa.table({"Text": [*TEXTS, None, ""]}))) == TEXTS
    assert read.last.skipped == {"missing value": 1, "blank": 1}
    nested = parquet(pa.table({"translation": [{"en": "a", "ko": "가"}]}))
    assert read("no-suffix", nested, text_column="translation.ko") == ["가"]
    broken = parquet(pa.table({"text": pa.array([b"a", b"\xff"]).view(pa.string())}))
    with pytest.raises(LabError, match="damaged"):
        read("a.parquet", broken)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_where(read, name, tmp_path, capsys):
    content = CLEAN.get(name) or parquet(pa.Table.from_pandas(FRAME))
    assert read(name, content, where={"Lang": "ko"}) == TEXTS[1:2]
    assert main(["sentences", str(tmp_path / name), "--where", "lang=ko"]) == 0
    assert "Skipped 2 (not chosen by where: 2)" in capsys.readouterr().err
    assert read(name, content, where={"id": ["1", 3], "lang": ("bn", "ko")}) == TEXTS[2:]
    with pytest.raises(LabError, match="no text"):  # a value keeps its case
        read(name, content, where={"lang": "KO"})
    with pytest.raises(LabError, match="no text.*not chosen by where"):
        read(name, content, where={"lang": "kr"})
    with pytest.raises(LabError, match="no column 'corpus'"):
        read(name, content, where={"corpus": "ko"})


def test_rows_with_and_without_a_header(tmp_path):
    expected = {"en": ["cat", "dog"], "ko": ["고양이", "개"]}
    for header in ("", "EN\tKo\n"):
        (tmp_path / "a.tsv").write_text(header + "cat\t고양이\n\ndog\t개\n", encoding="utf-8")
        assert read_parallel(tmp_path / "a.tsv", columns=["en", "ko"]) == expected
    with pytest.raises(LabError, match="no column 'bn'"):
        read_parallel(tmp_path / "a.tsv", columns=["en", "bn"])
