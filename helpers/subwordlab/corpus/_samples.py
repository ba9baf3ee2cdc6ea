"""Write a corpus as files of sentences, and combine a seeded sample of such files."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from subwordlab._base import (
    LabError,
    StrPath,
    atomic_path,
    display_path,
    progress,
    require_count,
    scratch_folder,
    unreadable,
    warn,
    writing_to,
)
from subwordlab.corpus._draws import shuffled
from subwordlab.corpus._named import documents
from subwordlab.corpus._sentences import split_sentences
from subwordlab.corpus.reading import Corpus, Reading

Splitter = Callable[[str], Iterable[str]]
_CHUNK_NAME = re.compile(r"sent_chunk_\d{5,}\.txt")
_COMBINED_NAME = "sampled_sentences.txt"


def export_sentence_chunk_files(
    corpus: Corpus,
    output_dir: StrPath,
    chunk_size: int = 10_000,
    *,
    splitter: Splitter | None = None,
) -> list[Path]:
    """Write a corpus as `sent_chunk_00000.txt` and so on, one sentence a line. Return the paths.

    `corpus` is anything that `train` takes. `chunk_size` counts documents. `splitter` is any
    function from a text to its sentences, `split_sentences` by default. The new files replace the
    chunk files of an earlier export, once they are all written.
    """
    require_count("chunk_size", chunk_size)
    if splitter is not None and not callable(splitter):
        raise LabError(
            f"splitter is a {type(splitter).__name__}, which cannot be called. "
            "Give a function from a text to its sentences, such as punkt.tokenize."
        )
    folder, texts = Path(output_dir).expanduser(), chain.from_iterable(documents(corpus, Reading()))
    with writing_to(folder), scratch_folder() as staging:
        staged = _write_chunks(texts, staging, chunk_size, splitter)
        folder.mkdir(parents=True, exist_ok=True)
        earlier = [path for path in folder.iterdir() if _CHUNK_NAME.fullmatch(path.name)]
        for path in earlier:
            path.unlink()
        paths = [Path(shutil.move(path, folder / path.name)) for path in staged]
    if earlier:
        warn(f"Replaced the {len(earlier)} earlier chunk file(s) in {display_path(folder)}.")
    return paths


def _write_chunks(
    texts: Iterator[str], folder: Path, size: int, splitter: Splitter | None
) -> list[Path]:
    paths: list[Path] = []
    with progress("Splitting sentences", unit="doc") as bar:
        for first in texts:
            paths.append(folder / f"sent_chunk_{len(paths):05}.txt")
            with paths[-1].open("w", encoding="utf-8", newline="\n") as file:
                for document in chain([first], islice(texts, size - 1)):
                    file.writelines(_lines((splitter or split_sentences)(document)))
                    bar.update()
    return paths


def _lines(sentences: Iterable[str]) -> Iterator[str]:
    is_list = isinstance(sentences, Iterable) and not isinstance(sentences, str)
    for sentence in sentences if is_list else [None]:
        if not isinstance(sentence, str):
            raise LabError(
                "The splitter did not return a list of strings. "
                "Give a function from a text to its sentences, such as punkt.tokenize."
            )
        if line := " ".join(sentence.replace("\r", "\n").split("\n")).strip():
            yield line + "\n"


def sample_and_combine(
    input_dir: StrPath, output_dir: StrPath, sample_size: int, seed: int = 42
) -> Path:
    """Join `sample_size` of a folder's `.txt` files into `sampled_sentences.txt`, and return it.

    The draw depends only on `seed` and the files' names. With fewer files than `sample_size`, it
    takes them all and says so.
    """
    require_count("sample_size (a number of files)", sample_size)
    folder, target = Path(input_dir).expanduser(), Path(output_dir).expanduser() / _COMBINED_NAME
    names = [
        path.name
        for path in folder.glob("*.txt")
        if path.is_file() and not path.name.startswith(".") and path.name != _COMBINED_NAME
    ]
    if not names:
        raise LabError(
            f"There are no .txt files to sample in {folder}. "
            "Give the folder that export_sentence_chunk_files wrote."
        )
    if sample_size > len(names):
        warn(f"Asked for {sample_size} files, but there are only {len(names)}: combining them all.")
    with atomic_path(target) as partial, partial.open("wb") as combined:
        for name in sorted(shuffled(names, seed)[:sample_size]):
            try:
                chunk = (folder / name).open("rb")
            except OSError as error:
                raise unreadable(folder / name, error) from error
            with chunk:
                shutil.copyfileobj(chunk, combined)
                chunk.seek(max(chunk.tell() - 1, 0))
                if chunk.read() not in (b"", b"\n"):
                    combined.write(b"\n")
    return target
