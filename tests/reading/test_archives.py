"""Compression, archives, folders, faults and limits."""

import bz2
import gzip
import io
import lzma
import os
import random
import subprocess
import sys
import tarfile
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import subwordlab as swl
from subwordlab import LabError
from subwordlab.reading import options as _limits
from support import Read, deflated, run_cli

LINES = [f"{n} 서울 ঢাকা {n * n}" for n in range(300)]
TEXT = "\n".join(LINES).encode()
APPLE_DOUBLE = b"\0\5\x16\7\0\2\0\0Mac OS X        \xb0"


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return content.getvalue()


def parquet(texts):
    content = io.BytesIO()
    pq.write_table(pa.table({"text": texts}), content, compression="zstd")
    return content.getvalue()


COMPRESS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
ARCHIVE = {"zip": deflated, "tar": tarred, "tgz": lambda files: gzip.compress(tarred(files))}
PACKED = {
    **{f"a.txt.{suffix}": pack(TEXT) for suffix, pack in COMPRESS.items()},
    **{f"a.tar.{suffix}": pack(tarred({"a": TEXT})) for suffix, pack in COMPRESS.items()},
    "a.zip": deflated({"a.txt": TEXT}),
    "a.CSV.GZ": gzip.compress(b"text\n" + TEXT),
    "a.parquet": parquet(LINES),
    "parquet.zip": deflated({"a.parquet": parquet(LINES)}),
    "nested.tgz": gzip.compress(tarred({"b.zip": deflated({"c.txt.xz": lzma.compress(TEXT)})})),
}


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", PACKED)
def test_packed_files_are_read_in_place(save, tmp_path, name):
    assert Read(save(name, PACKED[name])) == LINES
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("suffix", COMPRESS)
def test_joined_streams_and_misleading_names(save, suffix):
    pack = COMPRESS[suffix]
    assert Read(save("a.txt", pack(b"a\n") + pack(b"b\n"))) == ["a", "b"]
    assert Read(save(f"a.txt.{suffix}", TEXT)) == LINES


@pytest.mark.parametrize("name", PACKED)
def test_a_truncated_file_is_never_taken_for_a_whole_one(save, name):
    content = PACKED[name]
    for size in (1, 20, len(content) // 2, len(content) - 1):
        with pytest.raises(LabError, match=f"damaged or cut short: .*{name}"):
            Read(save(name, content[:size]))


@pytest.mark.parametrize("size", [100, 514, 1024, 1100, 2048])
def test_a_tar_cut_even_between_members(save, size):
    with pytest.raises(LabError, match="damaged or cut short"):
        Read(save("a.tar", tarred({"a": b"one\n", "b": b"two\n"})[:size]))


@pytest.mark.parametrize("name", ["a.txt.gz", "a.txt.bz2", "a.txt.xz", "a.zip", "a.tar.gz"])
def test_a_flipped_byte(save, name):
    content = bytearray(PACKED[name])
    content[len(content) // 2] ^= 0xFF
    with pytest.raises(LabError, match="damaged"):
        Read(save(name, content))


CLUTTERED = {
    "._test.de": APPLE_DOUBLE,
    "__MACOSX/set/._test.de": APPLE_DOUBLE,
    "set/.DS_Store": b"\0\0\0\1Bud1",
    "set/README.md": b"About this corpus",
    "set/logo.png": b"\x89PNG\r\n\x1a\n\0\0",
    "set/test.de": "Grüße\n".encode(),
    "set/z.csv": b"id,text\n1,more\n",
}


@pytest.mark.parametrize("kind", [*ARCHIVE, "folder"])
def test_only_the_real_members_are_read(save, tmp_path, kind):
    if kind == "folder":
        for name, content in CLUTTERED.items():
            save(name, content)
    source = tmp_path if kind == "folder" else save(f"a.{kind}", ARCHIVE[kind](CLUTTERED))
    read = Read(source)
    assert read == ["Grüße", "more"]
    assert read.skipped == {
        "hidden or metadata file": 3,
        "README or licence file": 1,
        "binary file": 1,
    }


@pytest.mark.parametrize("kind", ARCHIVE)
def test_a_bad_byte_is_traced_to_its_member(save, kind):
    path = save(f"a.{kind}", ARCHIVE[kind]({"./set/b.txt": TEXT + b"\n\xff"}))
    with pytest.raises(LabError, match=rf"set/b.txt in .*a.{kind}, line 301"):
        Read(path)


def test_globs_lists_and_repeats(save, tmp_path):
    first, second = save("a/1.txt", b"one"), save("a/b/2.txt", b"two")
    assert Read(f"{tmp_path}/**/*.txt") == Read(f"{tmp_path}/**") == ["one", "two"]
    assert Read(tmp_path.rglob("*.txt")) == ["one", "two"]
    read = Read([str(second), first, tmp_path])
    assert read == ["two", "one"]
    assert read.skipped == {"repeated file": 2}


def test_a_missing_file_is_refused_before_any_is_read(save, tmp_path):
    real = str(save("corpus.txt", b"one"))
    with pytest.raises(LabError, match="No file matches .*Did you mean .*corpus.txt"):
        Read([real, real[:-1]])
    for source in (f"{tmp_path}/*.csv", ["missing.txt"], "Some text.\nMore.", "", "x" * 5000):
        with pytest.raises(LabError, match="No file matches"):
            Read(source)


def peak_of_refusal(path, message):
    swl.load_corpus(["so that no import is counted"])
    tracemalloc.start()
    try:
        with pytest.raises(LabError, match=message):
            swl.load_corpus(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_an_archive_that_expands_without_end(save):
    path = save("a.txt.zst", COMPRESS["zst"](b"a " * 5_000_000) * 1000)  # 10 GB
    assert peak_of_refusal(path, "expands too far") < 50_000_000


def test_many_members_share_one_allowance(save, monkeypatch):
    monkeypatch.setattr(_limits, "EXPANSION_ALLOWANCE", 1_000_000)
    path = save("a.zip", deflated({f"{n}.txt": b"a" * 500_000 for n in range(20)}))
    peak_of_refusal(path, "expands too far")


def test_nesting_limits(save):
    content = TEXT
    for _ in range(_limits.ARCHIVE_DEPTH + 1):
        content = gzip.compress(content)
    peak_of_refusal(save("a.gz", content), "nested too deep")
    for depth in (101, 100_000):
        row = b'{"text": "a", "x": ' + b"[" * depth + b"]" * depth + b"}"
        peak_of_refusal(save("a.jsonl", row), "JSON is nested too deep.*line 1")
    assert Read(save("a.jsonl", b'{"text": "' + b"[" * 500 + b'"}')) == ["[" * 500]


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [
        ("a.jsonl", b'{"text": "', "too large"),
        ("a.csv", b"id,text\n1,", "too large"),
        ("a.csv", b'id,text\n1,"\n', "too large"),
    ],
)
def test_a_huge_document_is_refused_in_bounded_memory(save, monkeypatch, name, start, message):
    monkeypatch.setattr(_limits, "DOCUMENT_CHARACTERS", 1_000_000)
    monkeypatch.setattr(_limits, "BATCH_SIZE", 100_000)
    assert peak_of_refusal(save(name, start + b"a" * 20_000_000), message) < 8_000_000


def test_the_limit_holds_for_parquet_and_strings(save, monkeypatch):
    monkeypatch.setattr(_limits, "DOCUMENT_CHARACTERS", 1000)
    for source in (
        ["a " * 501],
        save("a", parquet(["a" * 1001])),
        save("b", parquet(["a" * 9999])),
    ):
        peak_of_refusal(source, "too large")


@pytest.mark.parametrize("word", ["단어 ", "汉字", "ক্ষু"])
def test_a_file_with_no_line_breaks_comes_in_pieces(save, word):
    text = word * 700_000
    pieces = Read(save("a.txt", text.encode()))
    assert (" " if " " in word else "").join(pieces) == text
    assert max(map(len, pieces)) <= _limits.LINE_CHARACTERS
    assert all(piece.startswith(word) for piece in pieces)
    assert pieces.repaired == {"cut in a very long line": len(pieces) - 1}


def test_a_file_with_no_line_breaks_or_spaces_trains(save, tmp_path, monkeypatch):
    monkeypatch.setattr(_limits, "LINE_CHARACTERS", 10_000)
    monkeypatch.setattr(_limits, "DOCUMENT_CHARACTERS", 20_000)
    text = "".join(random.Random(0).choices("汉字分词器语言模型", k=50_000))
    path = save("a.txt", text.encode())
    model = swl.train(path, variants=["bpe_spm"], vocab_size=400, out=tmp_path / "run")["bpe_spm"]
    assert len(model.encode(text)) < 0.7 * len(text)


def test_files_are_read_without_pandas_or_datasets(save, tmp_path):
    for name in ("a.parquet", "a.CSV.GZ", "a.txt.zst"):
        save(name, PACKED[name])
    script = (
        "import sys; from subwordlab.cli import main; main(['sentences', sys.argv[1]]);"
        "print({'pandas', 'datasets'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], encoding="utf-8")
    assert output.splitlines() == [*LINES * 3, "set()"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no ASCII locale")
def test_under_an_ascii_locale(save, tmp_path):
    save("한글 বই.csv", "번호,본문\n1,서울은 대한민국의 수도이다.\n".encode("cp949"))
    save("z.zip", deflated({"বই.txt": "আমি বই পড়ি।"}))
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    result = run_cli("sentences", tmp_path, env=locale)
    assert result.stdout.splitlines() == ["আমি বই পড়ি।", "서울은 대한민국의 수도이다."], (
        result.stderr
    )
