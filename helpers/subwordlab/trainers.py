"""The calls to the two libraries. Core file 4 of 8.

Each variant has a function of its own name, from a `Job` to the content of a model's file. The
job's text has been through the pipeline already, with white space after each chunk, so a trainer
has only to learn. Afterwards the pipeline is attached, so that the model treats new text alike.

>>> import tempfile
>>> from subwordlab.pipeline import ALL_VARIANTS
>>> with tempfile.TemporaryDirectory() as folder:
...     file = Path(folder, "chunks.txt")
...     _ = file.write_bytes("▁low ▁low ▁lower".encode())
...     variant, reserved = ALL_VARIANTS["bpe_huggingface"], list(SPECIAL_TOKENS)
...     job = Job(variant, 13, "elorw▁", TextRules(), reserved, file=str(file))
...     model = Tokenizer.from_buffer(bpe_huggingface(job))
>>> model.encode("lower").tokens
['▁low', 'e', 'r']
"""

import io
import json
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import sentencepiece as spm
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from subwordlab.chores.model_files import decoding_steps, normalizer_for, parse_model
from subwordlab.pipeline import (
    ESCAPES,
    LONGEST_CHUNK,
    LONGEST_PIECE,
    SPACE,
    SPECIAL_TOKENS,
    TextRules,
    Variant,
    chunk_pattern,
)

Merge = tuple[str, str]
# Control characters that `scale/fast.py` puts after some words. No alphabet has them.
MARKERS = "".join(map(chr, [*range(1, 9), *range(14, 28)]))


@dataclass
class Job:
    """One model to train."""

    variant: Variant
    size: int
    alphabet: str
    rules: TextRules
    reserved: list[str]  # the tokens that come before the learnt ones, in the order of their ids
    special_tokens: Sequence[str] = SPECIAL_TOKENS
    byte_fallback: bool = False
    file: str = ""  # the text to learn from
    whole_text: bool = False  # that has every sentence, and not only words
    options: dict[str, Any] = field(default_factory=dict)  # more for the library's trainer
    languages: list[tuple[str, str]] = field(default_factory=list)  # parity: text, steering text
    superwords: int = 0  # this many pieces are learnt last, from the chunks of `wide_pattern`
    wide_pattern: str = ""
    facts: dict[str, int] = field(default_factory=dict)  # for the model's record

    @property
    def room(self) -> int:
        """How many pieces the trainer may learn, the alphabet included."""
        return self.size - len(self.reserved) - self.superwords


def bpe_huggingface(job: Job) -> bytes:
    merges = _learn_merges(job)
    model = models.BPE(
        _bpe_vocab(job, merges),
        merges,
        unk_token="<unk>",
        fuse_unk=True,
        byte_fallback=job.byte_fallback,
        ignore_merges=bool(job.rules.symbols),  # no merge builds a user's symbol
    )
    return _with_pipeline(job, model)


def _learn_merges(job: Job) -> list[Merge]:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = _between_chunks(job)
    trainer = trainers.BpeTrainer(
        vocab_size=job.room, initial_alphabet=list(job.alphabet), show_progress=False
    )
    if job.languages:  # each merge goes to the language whose steering text needs the most tokens
        texts = [iter(_read(own).split("\n")) for own, _ in job.languages]
        steering = [iter(_read(own).split("\n")) for _, own in job.languages]
        fair = trainers.ParityBpeTrainer(
            num_merges=job.room - len(job.alphabet), show_progress=False
        )
        fair.train_from_iterator(tokenizer, train_iterators=texts, dev_iterators=steering)
    elif job.whole_text and job.variant.byte_level:  # whole documents, which the library cuts
        tokenizer.normalizer = normalizer_for(job.rules)
        tokenizer.pre_tokenizer = _into_bytes(job.rules.pattern, rf"[\s\S]{{{LONGEST_CHUNK}}}")
        tokenizer.train_from_iterator(_read(job.file).split("\0"), trainer)
    else:
        tokenizer.train([job.file], trainer)
    return list(map(tuple, _learnt(tokenizer)["merges"]))


def unigram_huggingface(job: Job) -> bytes:
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.pre_tokenizer = _between_chunks(job)
    spare = 1 if job.whole_text else 1.02  # pieces that hold a marker are dropped below
    trainer = trainers.UnigramTrainer(
        vocab_size=round(job.room * spare) + len(MARKERS),
        initial_alphabet=list(job.alphabet),
        max_piece_length=LONGEST_PIECE,
        show_progress=False,
        **job.options,
    )
    tokenizer.train([job.file], trainer)

    learnt = _learnt(tokenizer)["vocab"]
    scores = {piece: _exact(score) for piece, score in learnt if set(piece).isdisjoint(MARKERS)}
    # Characters that it pruned come back with made-up scores in any order: give them all one.
    least = min(scores.values())
    made_up = least + 0.0001 * len(job.alphabet) + 0.01
    scores |= {c: least for c in job.alphabet if scores.get(c, least) <= made_up}
    # Its order changes from run to run, and it may return more pieces than were asked for.
    best_first = sorted(scores, key=lambda piece: (-scores[piece], piece))
    longer = [piece for piece in best_first if len(piece) > 1]
    kept = {*job.alphabet, *longer[: job.room - len(job.alphabet)]}
    vocab = [(token, 0.0) for token in job.reserved]
    vocab += [(piece, scores[piece]) for piece in best_first if piece in kept]
    return _with_pipeline(job, models.Unigram(vocab, 0, job.byte_fallback))


def sentencepiece(job: Job) -> bytes:
    """SentencePiece has one call for BPE, Unigram and the rest: `model_type` chooses."""
    table = ThreadPoolExecutor(1).submit(_normalization_table, job.rules)  # while it trains
    written = io.BytesIO()
    spm.SentencePieceTrainer.train(
        input=job.file,
        model_writer=written,
        model_type=job.variant.algorithm,
        vocab_size=job.size,
        hard_vocab_limit=False,
        byte_fallback=job.byte_fallback,
        pad_id=3,
        control_symbols=list(job.special_tokens[len(SPECIAL_TOKENS) :]),
        user_defined_symbols=list(job.rules.symbols),
        max_sentencepiece_length=LONGEST_PIECE,
        # The text is normalised and cut already, so every rule of the library's own is off.
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        split_by_unicode_script=False,
        split_by_number=False,
        character_coverage=1.0,
        max_sentence_length=2**20,
        num_threads=4,  # fixed, because Unigram's sums, and so its pieces, depend on the number
        minloglevel=1,
        **{"shrinking_factor": 0.75} | job.options,
    )

    model = parse_model(written.getvalue())
    for spent in "input", "split_by_whitespace":  # these describe only our file
        model.trainer_spec.ClearField(spent)
    for piece in model.pieces:
        piece.score = _exact(piece.score)
    _compile(table.result(), model.normalizer_spec, marks_spaces=True)
    model.normalizer_spec.name = f"subwordlab_{str(job.rules.form).lower()}"
    if job.rules.escapes:
        undoing = [(escape, character) for character, escape in ESCAPES.items()]
        _compile(undoing, model.denormalizer_spec, marks_spaces=False)
    return model.SerializeToString()


bpe_spm = unigram_spm = word_spm = char_spm = sentencepiece


def byte_bpe_huggingface(job: Job) -> bytes:
    """BPE over bytes, as today's language models have it."""
    merges = _learn_merges(job)
    if job.superwords:
        from subwordlab.adapting.merging import cut_by, further_merges

        runs, vocab = json.loads(_read("runs.json")), _bpe_vocab(job, merges)
        tokens = cut_by(models.BPE(vocab, merges), list(runs))
        merges += further_merges(zip(tokens, runs.values(), strict=True), vocab, job.superwords)
    tokenizer = Tokenizer(models.BPE(_bpe_vocab(job, merges), merges))
    tokenizer.normalizer = normalizer_for(job.rules)
    tokenizer.pre_tokenizer = _into_bytes(job.wide_pattern or job.rules.pattern)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(job.reserved)
    return tokenizer.to_str(pretty=True).encode()


def wordpiece_huggingface(job: Job) -> bytes:
    tokenizer = Tokenizer(models.WordPiece())
    tokenizer.pre_tokenizer = _between_chunks(job)
    trainer = trainers.WordPieceTrainer(
        vocab_size=job.room, initial_alphabet=list(job.alphabet), show_progress=False
    )
    tokenizer.train([job.file], trainer)
    vocab = _numbered(job, list(_learnt(tokenizer)["vocab"]))
    unmark = decoders.Replace(Regex("^##(?=.)"), "")
    return _with_pipeline(job, models.WordPiece(vocab, unk_token="<unk>"), unmark)


def word_huggingface(job: Job) -> bytes:
    """A word-level model is the commonest words, and they are counted already."""
    words = _read(job.file).split("\n")[:-1][: job.room]
    vocab = _numbered(job, [line.split("\t")[0] for line in words])
    return _with_pipeline(job, models.WordLevel(vocab, unk_token="<unk>"))


def _with_pipeline(job: Job, model: models.Model, *first: decoders.Decoder) -> bytes:
    """Put the pipeline around a Hugging Face model, and return its tokenizer.json."""
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = normalizer_for(job.rules)
    pattern = Regex(chunk_pattern(job.rules.symbols))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(pattern, "isolated")
    added_space = decoders.Strip(" ", 1, 0)
    tokenizer.decoder = decoders.Sequence([*first, *decoding_steps(job.rules), added_space])
    tokenizer.add_special_tokens(list(job.special_tokens))
    return tokenizer.to_str(pretty=True).encode()


def _between_chunks(job: Job) -> pre_tokenizers.PreTokenizer:
    """In a file of sentences, a chunk also ends before a `▁`."""
    cuts = [pre_tokenizers.WhitespaceSplit()]
    if job.whole_text:
        cuts.append(pre_tokenizers.Split(SPACE, "merged_with_next"))
    return pre_tokenizers.Sequence(cuts)


def _into_bytes(*patterns: str) -> pre_tokenizers.PreTokenizer:
    cuts = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in patterns]
    spelling = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    return pre_tokenizers.Sequence([*cuts, spelling])


def _bpe_vocab(job: Job, merges: list[Merge]) -> dict[str, int]:
    """A BPE's pieces are its alphabet, and then what each merge makes."""
    return _numbered(job, list(dict.fromkeys([*sorted(job.alphabet), *map("".join, merges)])))


def _numbered(job: Job, pieces: list[str]) -> dict[str, int]:
    return {piece: i for i, piece in enumerate(job.reserved + pieces)}


def _learnt(tokenizer: Tokenizer) -> dict[str, Any]:
    """The library shows its merges and scores only in its JSON, where pieces come by id."""
    return json.loads(tokenizer.to_str())["model"]


def _read(file: str) -> str:
    return Path(file).read_bytes().decode()


def _exact(score: float) -> float:
    """Round a Unigram score to 1/128, so that sums of scores are exact even in 32 bits.

    Then a tie between two cuts stays a tie, and every encoder settles it in the same way.
    """
    return round(score * 128) / 128


def _normalization_table(rules: TextRules) -> list[tuple[str, str]]:
    """SentencePiece has no NFC, but it takes a table of replacements. None can reorder marks."""
    table = dict(ESCAPES) if rules.escapes else {}
    rewrites = rules.lowercase or rules.strip_accents
    for character in map(chr, chain(range(1, 0xD800), range(0xE000, 0x30000))):
        may_change = rewrites or not unicodedata.is_normalized("NFKD", character)
        if may_change and unicodedata.category(character) not in ("Cn", "Co"):
            # Each way to write it as a base followed by marks or jamo.
            parts = unicodedata.normalize("NFD", character)
            others = [
                unicodedata.normalize("NFC", parts[:i]) + parts[i:] for i in range(len(parts))
            ]
            for spelling in {character, *others}:
                if (normal := rules.normalize(spelling)) != spelling:
                    table[spelling] = normal
    return sorted(table.items())


def _compile(table: list[tuple[str, str]], spec: Any, *, marks_spaces: bool) -> None:
    spec.ParseFromString(spm.SentencePieceNormalizer(norm_map=table).serialized_normalizer_spec())
    spec.add_dummy_prefix = spec.escape_whitespaces = marks_spaces
    spec.remove_extra_whitespaces = False
