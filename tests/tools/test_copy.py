"""The copy of the course that `subwordlab lab` makes."""

import re
import shutil
from html import unescape
from urllib.parse import unquote, urlsplit

import mistune
import nbformat
import pytest

from subwordlab_tools.cli import main
from support import ROOT, Read, run_cli

LABS = sorted(path.name for path in (ROOT / "labs").glob("*.ipynb"))
MANUAL = "subwordlab-manual"


def copy(folder, *flags):
    assert main(["lab", str(folder), "--copy-only", *flags]) == 0
    return folder


def links_in(file):
    """Return the addresses that a Markdown parser finds in a page or a notebook."""
    texts = [file.read_text(encoding="utf-8")]
    if file.suffix == ".ipynb":
        cells = nbformat.reads(texts[0], 4).cells
        texts = [cell.source for cell in cells if cell.cell_type == "markdown"]
    html = "".join(map(mistune.html, texts))
    return [unescape(address) for address in re.findall(r'<\w+ (?:href|src)="(.*?)"', html)]


def anchors_in(page):
    """JupyterLab names a heading by its text, with hyphens for spaces."""
    headings = re.findall(r"<h\d>(.*)</h\d>", mistune.html(page.read_text(encoding="utf-8")))
    return {unescape(re.sub("<.*?>", "", heading)).replace(" ", "-") for heading in headings}


def test_no_link_in_a_copy_is_dead(tmp_path):
    folder = copy(tmp_path / "내 labs")
    reached = set()
    for file in [*folder.glob("*.ipynb"), *folder.glob("*/*.md")]:
        for address in map(urlsplit, links_in(file)):
            if address.path and not address.scheme:
                target = (file.parent / unquote(address.path)).resolve()
                assert target.is_file() and target.is_relative_to(folder), (file.name, address)
                if address.fragment and target.suffix == ".md":
                    assert unquote(address.fragment) in anchors_in(target), (file.name, address)
                reached.add(target.relative_to(folder).as_posix())
    assert {f"{MANUAL}/{name}" for name in ("glossary.md", "data.md")} < reached
    assert set(LABS) < reached


def test_only_links_to_files_that_are_not_copied_become_text(tmp_path):
    folder = copy(tmp_path)
    for name in LABS:
        assert len(links_in(folder / name)) == len(links_in(ROOT / "labs" / name)), name
    for page in (ROOT / "docs").glob("*.md"):
        outside = [url for url in links_in(page) if re.match(r"\.\./(?!labs/.*ipynb|data/R)", url)]
        assert len(links_in(folder / MANUAL / page.name)) == len(links_in(page)) - len(outside)


def test_a_published_course_is_copied_with_links_to_the_manual_beside_it(tmp_path):
    clone = tmp_path / "clone"
    for name in ("helpers", "labs", "docs", "data"):
        skip = shutil.ignore_patterns("__pycache__", "workspace")
        shutil.copytree(ROOT / name, clone / name, ignore=skip)
    settings = (ROOT / "book.toml").read_text(encoding="utf-8")
    settings = re.sub(r"(?m)^url = .*", 'url = "https://github.com/owner/course"', settings)
    (clone / "book.toml").write_text(settings.replace('"main"', '"term/2"'), encoding="utf-8")
    assert main(["book", str(clone), "--stamp"]) == 0
    glossary = "https://github.com/owner/course/blob/term/2/docs/glossary.md"
    assert glossary in links_in(clone / "labs" / LABS[0])

    from_clone = {"PYTHONPATH": str(clone / "helpers")}
    assert run_cli("lab", tmp_path / "a", "--copy-only", env=from_clone).returncode == 0
    plain = copy(tmp_path / "b")
    for name in LABS:
        _button, _badge, *links = links_in(tmp_path / "a" / name)
        assert links == [url for url in links_in(plain / name) if "//colab.research" not in url]


def test_copies_never_replace_edits(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "subwordlab-labs"
    assert main(["lab", "--copy-only"]) == 0
    assert capsys.readouterr().out == "subwordlab-labs\n"
    fresh = (folder / LABS[1]).read_bytes()
    (folder / LABS[0]).write_text("my answers")
    (folder / LABS[1]).unlink()

    monkeypatch.chdir(folder)  # from inside the copy, no copy is made inside it
    assert main(["lab", "--copy-only"]) == 0
    assert sorted(path.name for path in folder.iterdir()) == [".subwordlab", *LABS, MANUAL]
    assert (folder / LABS[0]).read_text() == "my answers"
    assert (folder / LABS[1]).read_bytes() == fresh
    assert "left as it is" in capsys.readouterr().err


def test_a_page_of_the_manual_is_replaced_only_on_request_and_then_kept(tmp_path, capsys):
    page = copy(tmp_path) / MANUAL / "glossary.md"
    fresh = page.read_bytes()
    page.write_bytes(b"my own words")
    (page.parent / "mine.md").write_bytes(b"my notes")
    capsys.readouterr()
    copy(tmp_path)
    assert page.read_bytes() == b"my own words"
    assert "--update" in capsys.readouterr().err

    copy(tmp_path, "--update")
    [kept] = tmp_path.glob("before-update-*")
    assert kept.name in capsys.readouterr().err
    assert (kept / MANUAL / "glossary.md").read_bytes() == b"my own words"
    assert page.read_bytes() == fresh
    assert (page.parent / "mine.md").read_bytes() == b"my notes"


def test_nothing_is_copied_among_a_clones_own_labs(tmp_path, capsys):
    labs = tmp_path / "labs"
    labs.mkdir()
    shutil.copy(ROOT / "book.toml", tmp_path)
    shutil.copy(ROOT / "labs" / LABS[0], labs)
    copy(labs)
    assert main(["lab", str(labs), "--copy-only", "--update"]) == 2
    assert "git's to update" in capsys.readouterr().err
    assert [path.name for path in labs.iterdir()] == [LABS[0]]
    assert (labs / LABS[0]).read_bytes() == (ROOT / "labs" / LABS[0]).read_bytes()


@pytest.mark.parametrize(("file", "folder"), [("taken", "taken"), (MANUAL, ".")])
def test_a_file_in_the_way_is_refused(tmp_path, capsys, file, folder):
    (tmp_path / file).write_text("mine")
    assert main(["lab", str(tmp_path / folder), "--copy-only"]) == 2
    assert "Cannot write to" in capsys.readouterr().err
    assert (tmp_path / file).read_text() == "mine"


def test_a_copy_is_marked_as_ours_and_holds_no_solutions(tmp_path):
    files = {path.relative_to(tmp_path).as_posix() for path in copy(tmp_path).rglob("*")}
    assert {".subwordlab", f"{MANUAL}/.subwordlab"} < files
    assert not [name for name in files if name.endswith((".py", ".toml"))]


def test_a_corpus_in_a_copy_does_not_sweep_up_the_manual(tmp_path):
    assert main(["lab", str(tmp_path), "--copy-only"]) == 0
    (tmp_path / "mine.md").write_text("My own words.")
    assert Read(str(tmp_path / "**" / "*.md")) == ["My own words."]


def test_a_corpus_in_a_copy_leaves_out_the_labs_and_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(copy(tmp_path / "copy"))
    assert main(["train", "."]) == 2
    said = capsys.readouterr().err
    assert "subwordlab's own file" in said and "The corpus has no text" in said

    own = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("My own words.")])
    nbformat.write(own, "mine.ipynb")
    read = Read(".", text_column="source")
    assert read == ["My own words."]
    assert read.skipped["subwordlab's own file"] == len(LABS) + 1  # and the manual
    assert "BPE" in Read("04_bpe.ipynb")[0]
