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
from subwordlab.reading import files, options, records, rows, tables
from support import Read, deflated, run_cli

LINES = [f"{n} 서울 ঢাকা {n * n}" for n in range(300)]
TEXT = "\n".join(LINES).encode()
APPLE_DOUBLE = b"\0\5\x16\7\0\2\0\0Mac OS X        \xb0"


def tarred(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, data in members.items():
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
ARCHIVE = {"zip": deflated, "tar": tarred, "tgz": lambda parts: gzip.compress(tarred(parts))}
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


@pytest.mark.parametrize("size", [100, 514, 1024, 1100, 2048, 2100])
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
    assert Read(sorted(tmp_path.rglob("*.txt"))) == ["one", "two"]
    with pytest.raises(LabError, match="paths in a list"):
        Read(tmp_path.rglob("*.txt"))
    read = Read([str(second), first, tmp_path])
    assert read == ["two", "one"]
    assert read.skipped == {"repeated file": 2}


def test_the_order_of_files_stays_as_stored_fingerprints_need_it(save, tmp_path):
    names = ["b.txt", "a.txt", "a/z.txt", "B2.txt", "a-1.txt", "10.txt", "9.txt"]
    by_name = ["10.txt", "9.txt", "B2.txt", "a/z.txt", "a-1.txt", "a.txt", "b.txt"]
    content = {name: name.encode() for name in names}
    for name in names:
        save(f"set/{name}", content[name])
    assert Read(tmp_path / "set") == Read(f"{tmp_path}/set/**/*.txt") == by_name
    assert Read(save("a.zip", deflated(content))) == by_name
    assert Read(save("a.tar", tarred(content))) == names


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps links from most users")
def test_links_that_lead_round_and_a_pipe(save, tmp_path):
    save("a/1.txt", b"one")
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert Read(tmp_path) == ["one"]


def test_a_missing_file_is_refused_before_any_is_read(save, tmp_path):
    real = str(save("corpus.txt", b"one"))
    with pytest.raises(LabError, match="No file matches .*corpus.tx'"):
        Read([real, real[:-1]])
    for source in (f"{tmp_path}/*.csv", ["missing.txt"], "Some text.\nMore.", "", "x" * 5000):
        with pytest.raises(LabError, match="No file matches"):
            Read(source)


def peak_of_refusal(path, message):
    tracemalloc.start()
    try:
        with pytest.raises(LabError, match=message):
            for _ in rows.documents(path, options.Reading()):
                pass
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_an_archive_that_expands_without_end(save):
    path = save("a.txt.zst", COMPRESS["zst"](b"a " * 5_000_000) * 1000)  # 10 GB
    assert peak_of_refusal(path, "expands too far") < 50_000_000


def test_many_members_share_one_allowance(save, monkeypatch):
    monkeypatch.setattr(files, "EXPANSION_ALLOWANCE", 1_000_000)
    path = save("a.zip", deflated({f"{n}.txt": b"a" * 500_000 for n in range(20)}))
    peak_of_refusal(path, "expands too far")


def test_nesting_limits(save):
    content = TEXT
    for _ in range(options.ARCHIVE_DEPTH + 1):
        content = gzip.compress(content)
    peak_of_refusal(save("a.gz", content), "nested too deep")
    row = b'{"text": "a", "x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}"
    peak_of_refusal(save("a.jsonl", row), "Not valid JSON.*line 1")
    assert Read(save("a.jsonl", b'{"text": "' + b"[" * 500 + b'"}')) == ["[" * 500]


def lower(monkeypatch, **limits):
    """Set limits in each module of the reader that knows them."""
    for name, value in limits.items():
        for module in (options, files, records, rows, tables):
            monkeypatch.setattr(module, name, value, raising=False)


@pytest.mark.parametrize(
    ("name", "start", "again"),
    [
        ("a.jsonl", b'{"text": "', b"a" * 100),
        ("a.json", b"[", b'"' + b"a" * 96 + b'",\n'),
        ("a.csv", b"id,text\n1,", b"a" * 100),
        ("a.csv", b'id,text\n1,"\n', b"a" * 100),
    ],
)
def test_a_huge_document_is_refused_in_bounded_memory(save, monkeypatch, name, start, again):
    lower(monkeypatch, JSON_CHARACTERS=1_000_000, BATCH_SIZE=100_000)
    assert peak_of_refusal(save(name, start + again * 200_000), "too large") < 8_000_000


def test_json_lines_are_streamed_whatever_their_name_or_length(save, monkeypatch):
    lower(monkeypatch, JSON_CHARACTERS=1_000_000)
    for text, count in (("a" * 1000, 2000), ("a" * 300_000, 5)):
        assert Read(save("a.json", f'{{"text": "{text}"}}\n'.encode() * count)) == [text] * count


def test_the_limit_holds_for_parquet_and_strings(save, monkeypatch):
    lower(monkeypatch, DOCUMENT_CHARACTERS=1000)
    for source in (
        ["a " * 501],
        save("a", parquet(["a" * 1001])),
        save("b", parquet(["a" * 9999])),
    ):
        peak_of_refusal(source, "too large")


def test_a_packed_parquet_file_is_held_only_up_to_a_limit(save, monkeypatch):
    lower(monkeypatch, HELD_BYTES=1000)
    peak_of_refusal(save("a.zip", PACKED["parquet.zip"]), "cannot be streamed")


@pytest.mark.parametrize("word", ["단어 ", "汉字"])
def test_a_file_with_no_line_breaks_comes_in_pieces(save, word):
    text = word * 700_000
    pieces = Read(save("a.txt", text.encode()))
    assert (" " if " " in word else "").join(pieces) == text
    assert max(map(len, pieces)) <= options.LINE_CHARACTERS
    assert all(piece.startswith(word) for piece in pieces)
    assert pieces.repaired == {"cut in a very long line": len(pieces) - 1}


def test_a_file_with_no_line_breaks_or_spaces_trains(save, tmp_path, monkeypatch):
    lower(monkeypatch, LINE_CHARACTERS=10_000, DOCUMENT_CHARACTERS=20_000)
    text = "".join(random.Random(0).choices("汉字分词器语言模型", k=50_000))
    path = save("a.txt", text.encode())
    model = swl.train(path, variants=["bpe_spm"], vocab_size=400, out=tmp_path / "run")["bpe_spm"]
    assert len(model.encode(text)) < 0.7 * len(text)


def test_files_are_read_without_pandas_or_datasets(save, tmp_path):
    for name in ("a.parquet", "a.CSV.GZ", "a.txt.zst"):
        save(name, PACKED[name])
    script = (
        "import sys; from subwordlab_tools.cli import main; main(['sentences', sys.argv[1]]);"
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
