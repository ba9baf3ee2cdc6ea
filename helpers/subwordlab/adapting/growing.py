"""Learn new tokens for a finished BPE, after its old ones.

In a script that is new to it, whole characters come first, and only they are merged. A merge of
stray bytes would also fire in other scripts, whose characters end in the same bytes.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, count
from typing import Any

import polars as pl
from tokenizers import Regex, models, pre_tokenizers, trainers
from tokenizers import Tokenizer as Native

from subwordlab.adapting.convert import convert
from subwordlab.adapting.export import WHISPER
from subwordlab.chores.notes import LabError, note, warn
from subwordlab.pipeline import (
    LONGEST_CHUNK,
    SPACE,
    USUAL_COVERAGE,
    TextRules,
    chunk_pattern,
    escaped,
)
from subwordlab.reading.named import take
from subwordlab.scale.counts import COLUMNS, WORD, Shards, by_count, summed
from subwordlab.scale.fast import USUAL_SIZE, WORDS_PER_PIECE, in_alphabet, repeated, to_repeat
from subwordlab.scale.groups import is_of_script, main_script
from subwordlab.tokenizer import BYTE_LETTERS, GPT2_PATTERN, Tokenizer, steps_of
from subwordlab.trainers import Merge

Words = Iterable[tuple[Sequence[str], int]]  # each word's tokens, and its count
_INSIDE_CHARACTER = BYTE_LETTERS[0x80:0xC0]  # the bytes that continue one
# A byte-level base cuts text by a pattern of its own, so count what stands between white space.
_BETWEEN_SPACES = TextRules(None, escapes=False, pattern="(?s).+", marks_spaces=False)


def check_base(base: Tokenizer) -> None:
    """Refuse a tokenizer whose training we cannot go on with."""
    if base.algorithm != "bpe":
        cause = f"it is a {base.algorithm} model, which has no merges to go on from"
    elif base.word_prefix or base.word_suffix:
        cause = f"its pieces carry the affix {base.word_prefix or base.word_suffix}"
    elif base.byte_level and set(_INSIDE_CHARACTER) - base.ordinary.keys():
        cause = "it lacks some bytes, so it drops characters that it has not seen"
    elif not (base.byte_level or base.rules):
        cause = "it is a BPE of characters with a text pipeline other than subwordlab's"
    else:
        return
    raise LabError(
        f"Cannot extend {base.name}: {cause}. Give a byte-level BPE, such as gpt2, or a BPE made "
        "by subwordlab train; or train a new tokenizer on both corpora."
    )


def grow(base: Tokenizer, shards: Shards, number: int) -> tuple[Native, dict[str, Any]]:
    """Return the base with up to `number` more tokens, and what its record says of the change."""
    native, rules, mended = base.native, _BETWEEN_SPACES, False
    if base.rules and not base.byte_level:  # one of ours, whose user's symbols must stay whole
        reserved = {*base.special_ids, *base.byte_ids, *base.ordinary.values()}
        symbols = tuple(piece for i, piece in enumerate(base.vocab) if i not in reserved)
        rules = replace(base.rules, symbols=symbols)
        if base.library == "spm":
            native = convert(base)
            native.pre_tokenizer = pre_tokenizers.Split(Regex(chunk_pattern(symbols)), "isolated")

    # The corpus's script is new if at most 1% of the base's tokens hold two of its characters.
    counts = shards.counts(rules)
    characters, script = counts.characters, main_script(counts.characters)
    own = "".join(c for c in characters if is_of_script(c, script))
    pieces = pl.Series(base.token_bytes(i).decode(errors="ignore") for i in range(base.vocab_size))
    is_new = (
        bool(own) and pieces.str.count_matches(f"[{escaped(own)}]").gt(1).sum() <= len(pieces) / 100
    )
    words = to_repeat(counts, WORDS_PER_PIECE * max(number, USUAL_SIZE))
    if is_new:
        note(
            f"{script} is new to {base.name}. Every new token is in it, so other scripts keep "
            "their ids. Sentences that quote it are left out of the other languages below."
        )
        runs = WORD.str.extract_all(f"{' ' if base.byte_level else SPACE}?[{escaped(own)}]+")
        words = by_count(summed(words.with_columns(runs).explode("word").drop_nulls()))
        characters = {c: characters[c] for c in own}
    else:
        warn(
            f"{script} is not new to {base.name}, so the new tokens may join old ones in any text. "
            "The table says how often. A model must learn them first."
        )

    # Characters come first, and get half of the new tokens at most.
    room, taken = (number + 1) // 2, set(native.get_vocab())
    letters, merges = list[str](), list[Merge]()
    if base.byte_level:
        native, mended = _with_marks_kept(base, script, own)
        words = _in_chunks(native, words)
    else:
        letters = [c for c in _commonest(characters) if c not in taken][:room]
        native = _with_pieces(native, letters, [])
        words = in_alphabet(words, "".join(p for p in native.get_vocab() if len(p) == 1))
    cut: Words = zip(cut_by(native.model, words["word"].to_list()), words["count"], strict=True)
    if is_new and base.byte_level:
        merges, cut = _whole_characters(list(cut), taken, room)

    taken |= {*letters, *map("".join, merges)}
    merges += further_merges(cut, taken, number - len(letters) - len(merges))
    grown = _with_pieces(native, [], merges)
    signs = _shared_signs(native, grown, script, own) if is_new else ""
    return grown, {
        "script": script,
        "script_is_new": is_new,
        "pattern_mended": mended,
        "shared_signs": signs,
    }


def further_merges(words: Words, taken: Container[str], number: int) -> list[Merge]:
    """Return up to `number` more merges, each of which makes a piece that is not `taken`.

    The library's trainer can only start from characters. So each token is spelt as one character,
    past all white space and the surrogates, and the merges that it finds are spelt back.
    """
    letters: dict[str, str] = defaultdict(map(chr, count(0x10000)).__next__)
    lines = list(repeated(("".join(map(letters.__getitem__, t)), n) for t, n in words if t[1:]))
    learner = Native(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    size = len(letters) + number + number // 100 + 10  # a few may spell what is taken
    learner.train_from_iterator(lines, trainers.BpeTrainer(vocab_size=size, show_progress=False))
    pieces = {letter: token for token, letter in letters.items()}
    merges: dict[str, Merge] = {}
    for left, right in json.loads(learner.to_str())["model"]["merges"]:
        if left in pieces and right in pieces:
            piece = pieces[left] + pieces[right]
            if piece not in taken and piece not in merges:
                pieces[left + right], merges[piece] = piece, (pieces[left], pieces[right])
    return list(merges.values())[:number]


def cut_by(model: models.BPE, chunks: list[str]) -> Iterator[list[str]]:
    """Yield the tokens of each chunk, which is spelt in the model's own letters already."""
    bare = Native(model)
    pieces = {i: piece for piece, i in bare.get_vocab().items()}
    for start in range(0, len(chunks), 10_000):
        for encoding in bare.encode_batch_fast(chunks[start : start + 10_000]):
            yield [pieces[i] for i in encoding.ids]


def _with_marks_kept(base: Tokenizer, script: str, own: str) -> tuple[Native, bool]:
    """Mend a pattern that cuts a word at each vowel sign, as GPT's do. Say whether it was mended.

    Only this script's marks join the letters. With all marks, other scripts would change.
    """
    marks = (c for c in map(chr, range(0x20000)) if unicodedata.category(c)[0] == "M")
    own_marks = "".join(c for c in marks if is_of_script(c, script))
    letter = next(filter(str.isalpha, own), "")
    word = letter + next((c for c in own if c in own_marks), "") + letter
    if not base.native.pre_tokenizer.pre_tokenize_str(word)[1:]:
        return base.native, False
    fault = f"The split pattern of {base.name} cuts {script} words at their marks"
    if WHISPER in base.vocab or (base.settings or {}).get("add_prefix_space"):
        warn(f"{fault}. It stays: the base needs its own class in transformers, which has it.")
        return base.native, False
    spec, steps = json.loads(base.native.to_str()), list[dict[str, Any]]()
    for step in steps_of(spec["pre_tokenizer"]):
        # Apart from its own pattern, ByteLevel would add its space to every chunk.
        if step.get("use_regex") and not step["add_prefix_space"]:
            split = pre_tokenizers.Split(Regex(GPT2_PATTERN), "isolated")
            steps.append(json.loads(split.__getstate__()))
            step["use_regex"] = False
        steps.append(step)
    letter_run = r"(?:\\p\{L\}|\[\\p\{L\}([^\x00-\x7f]+)\])\+"  # as published, or mended before
    for step in steps:
        if pattern := step.get("pattern", {}).get("Regex"):
            step["pattern"]["Regex"] = re.sub(letter_run, rf"[\\p{{L}}\1{own_marks}]+", pattern)
    spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}
    mended = Native.from_str(json.dumps(spec))
    if mended.pre_tokenizer.pre_tokenize_str(word)[1:]:
        warn(f"{fault}. It has a form that cannot be mended, so no new token spans a mark.")
        return base.native, False
    warn(f"{fault}. It is mended for those, so the result cannot take add_prefix_space=True.")
    return mended, True


def _in_chunks(native: Native, words: pl.DataFrame) -> pl.DataFrame:
    """Cut and spell words as a byte-level tokenizer does, and cut long chunks into parts."""
    normalize = native.normalizer.normalize_str if native.normalizer else str
    split, chunks = native.pre_tokenizer.pre_tokenize_str, Counter[str]()
    for word, times in words.iter_rows():
        for start in range(0, len(word), LONGEST_CHUNK):
            for chunk, _ in split(normalize(word[start : start + LONGEST_CHUNK])):
                chunks[chunk] += times
    return pl.DataFrame(list(chunks.items()), COLUMNS, orient="row")


def _commonest(counts: dict[str, int]) -> list[str]:
    """Return the first keys, which are the commonest, up to the usual coverage."""
    return take(USUAL_COVERAGE * sum(counts.values()), counts, counts.__getitem__)


def _whole_characters(words: Words, taken: set[str], room: int) -> tuple[list[Merge], Words]:
    """Return merges that build the commonest characters, and the words cut around the others.

    A unit is the tokens from one that starts a character up to the next such. Here commas part
    a unit's tokens and spaces part the units, since no token in a new script holds either.
    """
    table = pl.DataFrame([(" ".join(tokens), n) for tokens, n in words], COLUMNS, orient="row")
    table = table.with_columns(WORD.str.replace_all(f" ([{escaped(_INSIDE_CHARACTER)}])", ",${1}"))
    tally = dict(by_count(summed(table.with_columns(WORD.str.split(" ")).explode("word"))).rows())
    unbuilt, merges = {unit: "\n" for unit in tally if "," in unit}, dict[str, Merge]()
    for unit in _commonest(tally):
        starts = list(accumulate(tokens := unit.split(",")))
        steps = dict(zip(starts[1:], zip(starts, tokens[1:], strict=False), strict=True))
        if len(merges | steps) <= room and taken.isdisjoint(steps):
            merges |= steps
            unbuilt.pop(unit, None)
    built = WORD.str.split(" ").list.eval(pl.element().replace(unbuilt))
    parts = table.with_columns(built.list.join(" ").str.replace_all(",", "").str.split("\n"))
    return list(merges.values()), [(part.split(), n) for part, n in parts.explode("word").rows()]


def _with_pieces(native: Native, letters: list[str], merges: list[Merge]) -> Native:
    spec, vocab = json.loads(native.to_str()), native.get_vocab()
    # Added tokens join the model's own list, or the library would number them after the new ones.
    new = enumerate([*letters, *map("".join, merges)], max(vocab.values()) + 1)
    spec["model"]["vocab"] = vocab | {piece: i for i, piece in new}
    spec["model"]["merges"] += merges
    return Native.from_str(json.dumps(spec))


def _shared_signs(old: Native, new: Native, script: str, own: str) -> str:
    """Return the characters whose first bytes were merged on the way to the script's letters.

    Bengali's full stop begins as Devanagari's vowel signs do, and no merge can tell them apart.
    """
    sizes = {ord(c): 64 if len(c.encode()) < 4 else 4096 for c in own}
    blocks = {range(start := code - code % size, start + size) for code, size in sizes.items()}
    near = sorted(chr(code) for block in blocks for code in block)
    others = (c for c in near if c.isprintable() and not is_of_script(c, script))
    signs = "".join(c for c in others if old.encode(f"{c} {c}").ids != new.encode(f"{c} {c}").ids)
    if signs:
        warn(f"These begin with {script}'s bytes, and get other ids too: {' '.join(signs[:40])}")
    return signs
