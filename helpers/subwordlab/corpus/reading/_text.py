"""From bytes to text; and from plain text to lines or passages."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain

from subwordlab._base import LabError
from subwordlab.corpus.reading import _limits
from subwordlab.corpus.reading._archives import Member
from subwordlab.corpus.reading._reading import Account, Columns, Reading, Table
from subwordlab.tokenizer import JOINERS

# Stands for bytes that did not decode, until their document is skipped. No real text has it.
BAD_BYTES = "\udfff\udffe"
_MARK = "subwordlab.mark"
codecs.register_error(_MARK, lambda error: (BAD_BYTES, getattr(error, "end", 0)))

_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # chardet's names for text with a byte-order mark
_OTHER_FORMATS = (
    b"%PDF-",
    b"{\\rtf",
    b"PK\x03\x04",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF8",
    b"\x93NUMPY",
)
_SAMPLE_BYTES = 16_384


def guess_encoding(start: bytes) -> str:
    """Ask chardet. If the file could be UTF-8, show it only the words that are not ASCII.

    Among much English it misses a little Korean, and it takes a stray NUL for UTF-16.
    """
    if start.isascii() and b"\0" not in start:
        return "utf-8"
    import chardet

    if is_text(start, "utf-8"):
        words = start.replace(b"\0", b"").split()
        start = b" ".join(word for word in words if not word.isascii())
    guess = (chardet.detect(start[:_SAMPLE_BYTES])["encoding"] or "ascii").lower()
    return {"euc-kr": "cp949", "ascii": "utf-8"}.get(guess, guess)


def is_text(head: bytes, encoding: str) -> bool:
    """Say whether a file is text, which may have a stray NUL but has not many."""
    text = head.decode(encoding, "replace").rstrip("\0") if b"\0" in head else ""
    faults = text.count("\0") + text.count("\ufffd")
    return not head.startswith(_OTHER_FORMATS) and faults <= 1 + len(text) // 100


def text_blocks(member: Member, reading: Reading) -> Iterator[str] | None:
    """Return the text in non-empty blocks, or None if the file is not text."""
    head, asked = member.stream.head, reading.encoding
    guess = guess_encoding(member.stream.peek(2 * _limits.BATCH_SIZE) if head.isascii() else head)
    if guess in _MARKED or (guess.startswith(asked or "utf") and guess != "utf-7"):
        encoding = guess
    elif asked:  # Python refuses "utf-16" with no mark, and Windows means little-endian by it
        encoding = f"{asked}-le" if asked in _MARKED else asked
    else:
        encoding = "cp949" if guess == "cp949" else "utf-8"
    if not is_text(head, encoding):
        return None
    if not asked and encoding not in ("utf-8", *_MARKED):
        reading.say(encoding, f"Reading {member.label} as {encoding}; --encoding names another.")
    elif guess == "utf-8" and not encoding.startswith("utf") and not head.isascii():
        reading.say(
            "utf-8",
            f"{member.label} looks like UTF-8, but is read as {encoding}, as asked. "
            "If its text is garbled, leave out the encoding.",
        )
    return _blocks(member, encoding, guess, reading)


def _blocks(member: Member, encoding: str, guess: str, reading: Reading) -> Iterator[str]:
    file, line = io.TextIOWrapper(member.stream, encoding, _MARK, ""), 1  # type: ignore[type-var]
    while text := file.read(_limits.BATCH_SIZE):
        if reading.bad_bytes == "error" and (at := text.find(BAD_BYTES[0])) >= 0:
            line += text.count("\n", 0, at)
            other = f" (it may be {guess})" if guess != encoding else ""
            raise LabError(
                f"Cannot decode {member.label}, line {line:,}, as {encoding}. If the file has "
                f"another encoding{other}, name it with --encoding (encoding= in Python). If it "
                "has a few bad bytes, --bad-bytes skip (bad_bytes='skip') leaves out their "
                "documents and counts them."
            )
        line += text.count("\n")
        yield text


def with_lf(blocks: Iterable[str]) -> Iterator[str]:
    """Turn CRLF and CR into LF, also where one block ends between the two."""
    decoder = io.IncrementalNewlineDecoder(None, translate=True)
    for block in chain(blocks, [""]):
        if text := decoder.decode(block, final=not block):
            yield text


def plain_table(
    label: str,
    blocks: Iterator[str],
    reading: Reading,
    *,
    is_code: bool = False,
    markup: re.Pattern[str] | None = None,
) -> Table:
    """Lines that match `markup` are left out."""
    exact = bool(reading.whole_files and reading.exact)

    def kept_lines() -> Iterator[list[str]]:
        text = chain(blocks, ["\n"]) if exact else with_lf(blocks)  # `_passages` takes it off again
        for lines in _lines(text, reading.account):
            kept = [line for line in lines if not markup.match(line)] if markup else lines
            reading.account.skip("markup line", len(lines) - len(kept))
            yield kept

    def batches(_: list[str] | None) -> Iterator[Columns]:
        documents = kept_lines()
        if reading.whole_files:
            documents = _passages(documents, exact, reading.prose_by_line and not is_code)
        return ({"text": texts} for texts in documents)

    return Table(label, ["text"], batches, plain=True, valid_unicode=reading.bad_bytes == "error")


def _passages(batches: Iterator[list[str]], exact: bool, by_line: bool) -> Iterator[list[str]]:
    """Join lines, with their ends. A long file comes in parts, so that some can be held out.

    `by_line` starts a part at every line but a blank or an indented one.
    """
    passage: list[str] = []
    size = 0
    for lines in batches:
        done = []
        for line in lines:
            if size >= _limits.PASSAGE_CHARACTERS or (by_line and size and line[:1].strip()):
                done.append("".join(passage))
                passage, size = [], 0
            passage.append(f"{line}\n")
            size += len(line) + 1
        yield done
    if last := "".join(passage)[: -1 if exact else None]:
        yield [last]


def _lines(blocks: Iterator[str], account: Account) -> Iterator[list[str]]:
    """Only LF ends a line: U+2028 and U+0085 do not. A very long line comes in pieces."""
    rest = ""
    for block in blocks:
        lines = block.split("\n")
        lines[0] = rest + lines[0]
        if max(map(len, lines)) > _limits.LINE_CHARACTERS:
            whole = len(lines)
            lines = [piece for line in lines for piece in _pieces(line)]
            account.repair("cut in a very long line", len(lines) - whole)
        rest = lines.pop()
        yield lines
    if rest:
        yield [rest]


def _pieces(line: str) -> Iterator[str]:
    start, most = 0, _limits.LINE_CHARACTERS
    while len(line) - start > most:
        end = line.rfind(" ", start + most // 2, start + most + 1)
        if end > start:  # the space becomes a line break
            yield line[start:end]
            start = end + 1
        else:
            places = range(start + most, max(start, start + most - 100), -1)
            end = next((at for at in places if _may_cut(line[at - 1], line[at])), start + most)
            yield line[start:end]
            start = end
    yield line[start:]


def _may_cut(before: str, after: str) -> bool:
    """Keep marks, joiners and conjuncts with their letters."""
    joined = before in JOINERS or after in JOINERS or before + after == BAD_BYTES
    is_virama = unicodedata.combining(before) == 9
    return not (joined or is_virama or unicodedata.category(after).startswith("M"))
