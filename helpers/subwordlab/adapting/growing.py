"""Mend a byte-level pattern that cuts a word at each vowel sign, as GPT's patterns do."""

import json
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import polars as pl
import tokenizers
from tokenizers import Regex, Tokenizer, pre_tokenizers

from subwordlab.adapting.convert import convert
from subwordlab.adapting.export import WHISPER
from subwordlab.chores.notes import LabError, warn
from subwordlab.chores.processes import LONGEST_CHUNK
from subwordlab.pipeline import SPACE, TextRules, chunk_pattern
from subwordlab.scale.counts import Shards, by_count, count_shards, summed
from subwordlab.scale.fast import (
    USUAL_COVERAGE,
    FastFeeds,
    count_characters,
    escaped,
    merge_budget,
    spelt,
)
from subwordlab.scale.groups import is_of_script, main_script
from subwordlab.tokenizer import BYTE_LETTERS, GPT2_PATTERN, steps_of
from subwordlab.tokenizer import Tokenizer as Tokenizer_tokenizer
from subwordlab.trainers import Merge, cut_by, further_merges

_LETTER_RUN = r"(?:\\p\{L\}|\[\\p\{L\}([^\x00-\x7f]+)\])\+"  # as published, or mended before


def is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def cuts(tokenizer: Tokenizer, word: str) -> bool:
    """Say whether a tokenizer makes several chunks of a word."""
    return bool(tokenizer.pre_tokenizer and tokenizer.pre_tokenizer.pre_tokenize_str(word)[1:])


def keeping_marks(tokenizer: Tokenizer, script: str) -> Tokenizer:
    """Let a run of letters hold this script's marks. With all marks, other scripts would change."""
    characters = map(chr, range(0x20000))
    marks = "".join(c for c in characters if is_mark(c) and is_of_script(c, script))
    spec, steps = json.loads(tokenizer.to_str()), list[dict[str, Any]]()
    for step in steps_of(spec["pre_tokenizer"]):
        # Apart from its own pattern, ByteLevel would add its space to every chunk.
        if step.get("use_regex") and not step["add_prefix_space"]:
            own = {"pattern": {"Regex": GPT2_PATTERN}, "behavior": "Isolated", "invert": False}
            steps.append({"type": "Split", **own})
            step["use_regex"] = False
        steps.append(step)
    for step in steps:
        if pattern := step.get("pattern", {}).get("Regex"):
            step["pattern"]["Regex"] = re.sub(_LETTER_RUN, rf"[\\p{{L}}\1{marks}]+", pattern)
    spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}
    return Tokenizer.from_str(json.dumps(spec))


# Learn new tokens for a finished BPE, after its old ones.
#
# In a script that is new to it, whole characters come first, and only they are merged. A merge of
# stray bytes would also fire in other scripts, whose characters end in the same bytes.


_word = pl.col("word")
_FEW_TOKENS = 0.01  # a script is new if no greater share of the tokens has two of its characters
_INSIDE_CHARACTER = escaped(BYTE_LETTERS[0x80:0xC0])

Words = list[tuple[list[str], int]]


@dataclass(frozen=True)
class Growth:
    native: tokenizers.Tokenizer
    script: str  # the corpus's main one
    script_is_new: bool
    pattern_mended: bool
    shared_signs: str  # not of a new script, but changed with it


def check_base(base: Tokenizer_tokenizer) -> None:
    """Refuse a tokenizer whose training we cannot go on with."""
    if base.algorithm != "bpe":
        cause = f"it is a {base.algorithm} model, which has no merges to go on from"
    elif base.word_prefix or base.word_suffix:
        cause = f"its pieces carry the affix {base.word_prefix or base.word_suffix}"
    elif base.byte_level and set(BYTE_LETTERS[0x80:0xC0]) - base.ordinary.keys():
        cause = "it lacks some bytes, so it drops characters that it has not seen"
    elif not (base.byte_level or base.rules):
        cause = "it is a BPE of characters with a text pipeline other than subwordlab's"
    else:
        return
    raise LabError(
        f"Cannot extend {base.name}: {cause}. Give a byte-level BPE, such as gpt2, or a BPE made "
        "by subwordlab train; or train a new tokenizer on both corpora."
    )


def grow(base: Tokenizer_tokenizer, shards: Shards, number: int, seed: int, work: Path) -> Growth:
    """Return the base with up to `number` more tokens."""
    native, rules = _starting_point(base)
    counts = count_shards(shards, rules, work)
    characters = count_characters(counts)
    script = main_script(characters.iter_rows())
    own = "".join(c for c in characters["word"] if is_of_script(c, script))
    is_new, mended = _is_new(base, own), False
    words = FastFeeds(counts, "", seed, None).to_repeat(merge_budget(number))
    if is_new:
        runs = _word.str.extract_all(f"{SPACE if rules else ' '}?[{escaped(own)}]+")
        words = by_count(summed(words.with_columns(runs).explode("word").drop_nulls()))
    room, taken = (number + 1) // 2, native.get_vocab()  # characters get half at most
    letters, merges = list[str](), list[Merge]()
    if rules:
        wanted = characters.filter(_word.is_in(list(own))) if is_new else characters
        letters = [c for c in _commonest(dict(wanted.iter_rows())) if c not in taken][:room]
        native = _with_pieces(native, letters, [])
        words = spelt(words, "".join(piece for piece in native.get_vocab() if len(piece) == 1))
    else:
        native, mended = _mended(base, native, script, own)
        words = _in_chunks(native, words)
    tokens = cut_by(native.model, words["word"].to_list())
    cut: Words = list(zip(tokens, words["count"], strict=True))
    if is_new and not rules:
        merges, cut = _whole_characters(cut, taken, room)
    taken |= dict.fromkeys([*letters, *map("".join, merges)], 0)
    merges += further_merges(cut, taken, number - len(letters) - len(merges))
    grown = _with_pieces(native, [], merges)
    signs = _shared_signs(native, grown, script, own) if is_new else ""
    return Growth(grown, script, is_new, mended, signs)


def _shared_signs(
    old: tokenizers.Tokenizer, new: tokenizers.Tokenizer, script: str, own: str
) -> str:
    """Return the characters whose first bytes were merged on the way to the script's letters.

    Bengali's full stop begins as Devanagari's vowel signs do, and no merge can tell them apart.
    """
    sizes = {ord(c): 64 if len(c.encode()) < 4 else 4096 for c in own}
    blocks = {range(start := code - code % size, start + size) for code, size in sizes.items()}
    near = sorted(chr(code) for block in blocks for code in block)
    others = (c for c in near if c.isprintable() and not is_of_script(c, script))
    return "".join(c for c in others if old.encode(f"{c} {c}").ids != new.encode(f"{c} {c}").ids)


def _starting_point(base: Tokenizer_tokenizer) -> tuple[tokenizers.Tokenizer, TextRules | None]:
    """Return the base as Hugging Face's type, and its rules unless it is byte-level."""
    if base.byte_level or not base.rules:
        return base.native, None
    reserved = base.special_ids | base.byte_ids
    symbols = [p for i, p in enumerate(base.vocab) if i not in reserved and p not in base.ordinary]
    native = base.native
    if base.library == "spm":
        native = convert(base)
        native.pre_tokenizer = pre_tokenizers.Split(Regex(chunk_pattern(symbols)), "isolated")
    return native, replace(base.rules, symbols=tuple(symbols))


def _is_new(base: Tokenizer_tokenizer, own: str) -> bool:
    if not own:
        return False
    texts = [base.token_bytes(i).decode(errors="ignore") for i in range(base.vocab_size)]
    letters = pl.Series(texts).str.count_matches(f"[{escaped(own)}]")
    return (letters > 1).sum() <= _FEW_TOKENS * base.vocab_size


def _mended(
    base: Tokenizer_tokenizer, native: tokenizers.Tokenizer, script: str, own: str
) -> tuple[tokenizers.Tokenizer, bool]:
    letter, mark = (next(filter(test, own), "") for test in (str.isalpha, is_mark))
    if not (mark and cuts(native, word := letter + mark + letter)):
        return native, False
    fault = f"The split pattern of {base.name} cuts {script} words at their marks"
    if WHISPER in base.vocab or (base.settings or {}).get("add_prefix_space"):
        warn(f"{fault}. It stays: the base needs its own class in transformers, which has it.")
        return native, False
    if cuts(mended := keeping_marks(native, script), word):
        warn(f"{fault}. It has a form that cannot be mended, so no new token spans a mark.")
        return native, False
    warn(f"{fault}. It is mended for those, so the result cannot take add_prefix_space=True.")
    return mended, True


def _in_chunks(native: tokenizers.Tokenizer, words: pl.DataFrame) -> pl.DataFrame:
    """Cut and spell words as a byte-level tokenizer does, and cut long chunks into parts."""
    normalize = native.normalizer.normalize_str if native.normalizer else str
    split, chunks = native.pre_tokenizer.pre_tokenize_str, Counter[str]()
    for word, times in words.iter_rows():
        for start in range(0, len(word), LONGEST_CHUNK):
            for chunk, _ in split(normalize(word[start : start + LONGEST_CHUNK])):
                chunks[chunk] += times
    return pl.DataFrame(list(chunks.items()), words.schema, orient="row")


def _commonest(counts: dict[str, int]) -> list[str]:
    """Return the first keys, which are the commonest, up to the usual coverage."""
    goal, before = USUAL_COVERAGE * sum(counts.values()), accumulate(counts.values(), initial=0)
    return [key for key, covered in zip(counts, before, strict=False) if covered < goal]


def _whole_characters(words: Words, taken: dict[str, int], room: int) -> tuple[list[Merge], Words]:
    """Return merges that build the commonest characters, and the words cut around the others.

    A unit is the tokens from one that starts a character up to the next such. Here commas part
    a unit's tokens and spaces part the units, since no token in a new script holds either.
    """
    joined = pl.Series([" ".join(tokens) for tokens, _ in words], dtype=pl.String)
    units = joined.str.replace_all(f" ([{_INSIDE_CHARACTER}])", ",${1}")
    table = pl.DataFrame({"word": units, "count": [times for _, times in words]})
    tally = dict(by_count(summed(table.with_columns(_word.str.split(" ")).explode("word"))).rows())
    unbuilt, merges = {unit for unit in tally if "," in unit}, dict[str, Merge]()
    for unit in _commonest(tally):
        starts = list(accumulate(tokens := unit.split(",")))
        steps = dict(zip(starts[1:], zip(starts, tokens[1:], strict=False), strict=True))
        if len(merges | steps) <= room and taken.keys().isdisjoint(steps):
            merges |= steps
            unbuilt.discard(unit)
    built = _word.str.split(" ").list.eval(pl.element().replace(dict.fromkeys(unbuilt, "\n")))
    parts = table.with_columns(built.list.join(" ").str.replace_all(",", "").str.split("\n"))
    return list(merges.values()), [(part.split(), n) for part, n in parts.explode("word").rows()]


def _with_pieces(
    native: tokenizers.Tokenizer, letters: list[str], merges: list[Merge]
) -> tokenizers.Tokenizer:
    spec, vocabulary = json.loads(native.to_str()), native.get_vocab()
    # Added tokens join the model's own list, or the library would number them after the new ones.
    new = enumerate([*letters, *map("".join, merges)], max(vocabulary.values()) + 1)
    spec["model"]["vocab"] = vocabulary | {piece: i for i, piece in new}
    spec["model"]["merges"] += merges
    return tokenizers.Tokenizer.from_str(json.dumps(spec))
