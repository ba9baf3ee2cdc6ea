import bz2
import gzip
import lzma
import os
import pickle
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subwordlab import LabError
from subwordlab.corpus import LineIndex
from support import deflated, need

LINES = [f"{n} 서울 ঢাকা" for n in range(2000)]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "한글 বই.txt").write_text("\n".join(LINES), encoding="utf-8")
    return tmp_path / "한글 বই.txt"


@given(
    lines=st.lists(st.text("a가ক \u2028\x85", max_size=6), max_size=8),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    closed=st.booleans(),
    block=st.sampled_from([1, 3, 1000]),
)
def test_every_line_is_found(tmp_path_factory, lines, end, encoding, closed, block):
    text = "".join(line + end for line in lines)
    path = tmp_path_factory.mktemp("lines") / "a.txt"
    path.write_bytes((text if closed else text + "last").encode(encoding))
    with patch("subwordlab.scale.line_index.BLOCK_BYTES", block):
        assert list(LineIndex(path)) == (lines if closed else [*lines, "last"])


def test_it_indexes_like_a_list(path):
    lines = LineIndex(path)
    assert (len(lines), lines[-1], lines[np.int64(7)]) == (2000, LINES[-1], LINES[7])
    assert lines[10:3:-2] == LINES[10:3:-2]
    with pytest.raises(IndexError):
        lines[2000]


def test_the_offsets_are_compact_mapped_and_not_pickled(path, workspace):
    lines = LineIndex(path)
    assert isinstance(lines.offsets, np.memmap) and lines.offsets.nbytes == 4 * 2001
    assert lines.offsets.filename.is_relative_to(workspace)
    assert len(pickle.dumps(lines)) < 1000


def test_it_is_built_once_and_again_when_the_file_changes(path, workspace):
    lines = LineIndex(path)
    built = lines.offsets.filename.stat()
    assert LineIndex(path)[5] == lines[5]
    assert lines.offsets.filename.stat().st_ino == built.st_ino
    before = path.stat()
    path.write_bytes(b"x" * (before.st_size - 2) + b"\ny")  # the same size
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + 10**9))
    assert (len(lines), lines[1], LineIndex(path)[1]) == (2, "y", "y")
    if os.name != "nt":  # Windows cannot delete the older index while it is mapped
        assert len(list((workspace / "line_index").iterdir())) == 1


@pytest.mark.parametrize("size", [0, 7, 400])
def test_a_damaged_index_is_rebuilt(path, size):
    os.truncate(LineIndex(path).offsets.filename, size)
    assert LineIndex(path)[:] == LINES


def test_refusals(path):
    packed = [module.compress(path.read_bytes()) for module in (gzip, bz2, lzma)]
    packed += [pa.compress(b"a\n", "zstd", asbytes=True), deflated({"a.txt": path.read_bytes()})]
    wide = ["中文".encode("utf-16"), "a\nb".encode("utf-16-le"), "a\nb".encode("utf-32")]
    for content in (*packed, *wide, b"a\rb\r"):
        path.write_bytes(content)
        with pytest.raises(LabError, match="Cannot index"):
            LineIndex(path)
    path.write_bytes("a\n똠".encode("cp949"))
    with pytest.raises(LabError, match="line 2.*encoding="):
        LineIndex(path)[1]
    assert LineIndex(path, encoding="cp949")[1] == "똠"
    with pytest.raises(FileNotFoundError, match="missing.txt"):
        LineIndex(path.with_name("missing.txt"))


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_a_dataloader_with_spawned_workers_takes_it_as_it_is(path):
    torch = need("torch")
    loader = torch.utils.data.DataLoader(
        LineIndex(path),
        batch_size=64,
        shuffle=True,
        num_workers=2,
        multiprocessing_context="spawn",
        generator=torch.Generator().manual_seed(0),
    )
    seen = [line for batch in loader for line in batch]
    assert seen != LINES and sorted(seen) == sorted(LINES)
