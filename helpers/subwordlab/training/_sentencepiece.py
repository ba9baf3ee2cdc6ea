"""Train with SentencePiece, then attach the shared text pipeline."""

import io
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

import sentencepiece

from subwordlab.tokenizer import ESCAPES, TextRules, parse_model
from subwordlab.training._child import LONGEST_PIECE, Job, exact_score

_THREADS = 4  # fixed, because Unigram's sums, and so its vocabulary, depend on the number


def train_model(job: Job) -> bytes:
    """Return the content of a .model file."""
    options: dict[str, str] = {"input_format": "tsv"} if job.feed.counted else {}
    if job.feed.seeds:
        options["seed_sentencepieces_file"] = job.feed.seeds
    if job.feed.em_steps:
        options["num_sub_iterations"] = str(job.feed.em_steps)
    written, table = io.BytesIO(), ThreadPoolExecutor(1).submit(_normalization_table, job.rules)
    # The input is normalised and cut already, so every rule of the library's own is off.
    sentencepiece.SentencePieceTrainer.train(
        input=job.feed.text,
        model_writer=written,
        model_type=job.variant.algorithm,
        vocab_size=job.size,
        hard_vocab_limit=False,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        split_by_unicode_script=False,
        split_by_number=False,
        character_coverage=1.0,
        max_sentence_length=2**20,
        max_sentencepiece_length=LONGEST_PIECE,
        shrinking_factor=job.feed.shrinking_factor,
        byte_fallback=job.byte_fallback,
        pad_id=3,
        control_symbols=list(job.special_tokens),
        user_defined_symbols=list(job.rules.symbols),
        num_threads=_THREADS,
        minloglevel=1,
        **options,
    )
    model = parse_model(written.getvalue())
    model.trainer_spec.ClearField("input")
    for piece in model.pieces:
        piece.score = exact_score(piece.score)
    _compile(table.result(), model.normalizer_spec, marks_spaces=True)
    model.normalizer_spec.name = f"subwordlab_{str(job.rules.form).lower()}"
    if job.rules.escapes:
        undoing = [(escape, character) for character, escape in ESCAPES.items()]
        _compile(undoing, model.denormalizer_spec, marks_spaces=False)
    return model.SerializeToString()


def _compile(table: list[tuple[str, str]], spec: Any, *, marks_spaces: bool) -> None:
    normalizer = sentencepiece.SentencePieceNormalizer(norm_map=table)
    spec.ParseFromString(normalizer.serialized_normalizer_spec())
    spec.add_dummy_prefix = spec.escape_whitespaces = marks_spaces
    spec.remove_extra_whitespaces = False


def _spellings(character: str) -> set[str]:
    """Return the character, and each way to write it as a base followed by marks or jamo."""
    parts = unicodedata.normalize("NFD", character)
    cuts = range(1, len(parts))
    return {character, parts, *(unicodedata.normalize("NFC", parts[:i]) + parts[i:] for i in cuts)}


def _normalization_table(rules: TextRules) -> list[tuple[str, str]]:
    """The library has no NFC, but it takes a table of replacements. No table can reorder marks."""
    table = dict(ESCAPES) if rules.escapes else {}
    rewrites = rules.lowercase or rules.strip_accents
    for character in map(chr, chain(range(1, 0xD800), range(0xE000, 0x30000))):
        may_change = rewrites or not unicodedata.is_normalized("NFKD", character)
        if may_change and unicodedata.category(character) not in ("Cn", "Co"):
            for spelling in _spellings(character):
                if (normal := rules.normalize(spelling)) != spelling:
                    table[spelling] = normal
    return sorted(table.items())
