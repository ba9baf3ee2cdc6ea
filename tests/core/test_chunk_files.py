import pytest

import subwordlab as swl

DOCUMENTS = [f"Text {n} starts. 문서 {n}이다.\nএটি {n}।" for n in range(25)]


def lines(*paths):
    return [line for path in paths for line in path.read_bytes().decode().split("\n")[:-1]]


def test_chunks_count_documents_and_hold_a_sentence_a_line(tmp_path):
    paths = swl.export_sentence_chunk_files(iter(DOCUMENTS), tmp_path / "한글 a,b", 10)
    assert [len(lines(path)) for path in paths] == [30, 30, 15]
    assert lines(*paths) == [line for text in DOCUMENTS for line in swl.split_sentences(text)]


def test_any_splitter_serves_and_its_line_breaks_become_spaces(tmp_path):
    paths = swl.export_sentence_chunk_files(DOCUMENTS, tmp_path, splitter=lambda text: [text, " "])
    assert lines(*paths) == [text.replace("\n", " ") for text in DOCUMENTS]


def test_a_second_export_leaves_no_stale_chunk_and_touches_nothing_else(tmp_path, capsys):
    swl.export_sentence_chunk_files(DOCUMENTS, tmp_path, 2)
    (mine := tmp_path / "notes.txt").write_text("mine")
    paths = swl.export_sentence_chunk_files(DOCUMENTS, tmp_path, 20)
    assert set(tmp_path.iterdir()) == {mine, *paths}
    assert "13 earlier" in capsys.readouterr().err


def test_a_bad_splitter_is_refused_and_the_earlier_export_stays(tmp_path):
    paths = swl.export_sentence_chunk_files(DOCUMENTS, tmp_path, 10)
    with pytest.raises(swl.LabError, match="splitter"):
        swl.export_sentence_chunk_files(DOCUMENTS, tmp_path, splitter=str.upper)
    assert sorted(tmp_path.iterdir()) == paths and len(lines(*paths)) == 75


def test_a_sample_is_whole_files_drawn_by_seed(tmp_path):
    swl.export_sentence_chunk_files(DOCUMENTS, tmp_path, 1)
    first, again, other = (
        lines(swl.sample_and_combine(tmp_path, tmp_path, 4, seed)) for seed in (1, 1, 2)
    )
    assert first == again != other
    assert len(first) == len(set(first)) == 12


def test_too_few_files_are_all_taken_and_never_run_together(tmp_path, capsys):
    for name, content in {"a.txt": "one", "b.txt": "", "c.txt": "two\n", "._a.txt": "x"}.items():
        (tmp_path / name).write_bytes(content.encode())
    assert lines(swl.sample_and_combine(tmp_path, tmp_path / "out", 9)) == ["one", "two"]
    assert "only 3" in capsys.readouterr().err


@pytest.mark.parametrize("size", [0, -1, 0.1, "3", True])
def test_sizes_are_whole_and_positive(tmp_path, size):
    with pytest.raises(swl.LabError, match="chunk_size"):
        swl.export_sentence_chunk_files(DOCUMENTS, tmp_path, size)
    with pytest.raises(swl.LabError, match="sample_size"):
        swl.sample_and_combine(tmp_path, tmp_path, size)


def test_a_folder_with_no_chunks_is_refused(tmp_path):
    with pytest.raises(swl.LabError, match="no .txt files"):
        swl.sample_and_combine(tmp_path / "missing", tmp_path, 1)
