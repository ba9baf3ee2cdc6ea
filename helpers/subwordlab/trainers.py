"""Go on with a BPE's training, on the stock trainer, which can only start from characters.

So each token is spelt as one character, and the merges that it finds are spelt back.
"""

import io
import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count
from pathlib import Path
from typing import Any

import sentencepiece
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from subwordlab.chores.model_files import decoding_steps, normalizer_for, parse_model
from subwordlab.chores.processes import LONGEST_CHUNK, LONGEST_PIECE, MARKERS, Job, exact_score
from subwordlab.pipeline import ESCAPES, SPACE, SPECIAL_TOKENS, TextRules, chunk_pattern

Merge = tuple[str, str]
_FIRST_LETTER = 0x10000  # past all white space and the surrogates
_WORDS_PER_LINE = 1000  # each line has a cost of its own


def repeated(words: Iterable[tuple[str, int]]) -> Iterator[str]:
    """Yield lines with each word so many times, since Hugging Face's trainers take no counts."""
    line, room = list[str](), _WORDS_PER_LINE
    for word, times in words:
        while times >= room:
            yield "".join([*line, f"{word} " * room])
            line, room, times = [], _WORDS_PER_LINE, times - room
        line.append(f"{word} " * times)
        room -= times
    yield "".join(line)


def further_merges(
    words: Iterable[tuple[Sequence[str], int]], taken: Mapping[str, int], number: int
) -> list[Merge]:
    """Return up to `number` merges for words that are cut into tokens, each with its count.

    Each makes a piece that is not `taken`, and that the merges before it lead to.
    """
    letters: dict[str, str] = defaultdict(map(chr, count(_FIRST_LETTER)).__next__)
    spelt = (("".join(map(letters.__getitem__, tokens)), n) for tokens, n in words if tokens[1:])
    text, learner = list(repeated(spelt)), Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    size = len(letters) + number + number // 100 + 10  # a few may spell what is taken
    learner.train_from_iterator(text, trainers.BpeTrainer(vocab_size=size, show_progress=False))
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
    bare = Tokenizer(model)
    piece = {i: piece for piece, i in bare.get_vocab().items()}.__getitem__
    for start in range(0, len(chunks), 10_000):
        for encoding in bare.encode_batch_fast(chunks[start : start + 10_000]):
            yield list(map(piece, encoding.ids))


# Train with Hugging Face `tokenizers`, then attach the shared text pipeline.


_UNKNOWN = SPECIAL_TOKENS[0]


def train_model(job: Job) -> bytes:
    """Return the content of a tokenizer.json."""
    build = {"bpe": _bpe, "unigram": _unigram, "wordpiece": _wordpiece, "word": _word}
    tokenizer = Tokenizer(build[job.variant.algorithm](job, job.size - len(job.reserved)))
    tokenizer.normalizer = normalizer_for(job.rules)
    tokenizer.pre_tokenizer = pre_tokenizers.Split(
        Regex(chunk_pattern(job.rules.symbols)), "isolated"
    )
    steps = decoding_steps(job.rules)
    if job.variant.algorithm == "wordpiece":
        steps.insert(0, decoders.Replace(Regex("^##(?=.)"), ""))
    tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    tokenizer.add_special_tokens([*SPECIAL_TOKENS, *job.special_tokens])
    return tokenizer.to_str(pretty=True).encode()


def _learner(job: Job, model: models.Model) -> Tokenizer:
    tokenizer, cuts = Tokenizer(model), [pre_tokenizers.WhitespaceSplit()]
    if job.feed.sentences:
        cuts.append(pre_tokenizers.Split(SPACE, "merged_with_next"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(cuts)
    return tokenizer


def _learn(
    job: Job, model: models.Model, trainer: type[trainers.Trainer], size: int, **options: float
) -> dict[str, Any]:
    """Run a trainer on the spooled chunks, and return the model as its JSON describes it."""
    tokenizer = _learner(job, model)
    tokenizer.train(
        [job.feed.text],
        trainer(
            vocab_size=size, initial_alphabet=list(job.alphabet), show_progress=False, **options
        ),
    )
    return json.loads(tokenizer.to_str())["model"]


def learn_merges(job: Job, room: int) -> list[Merge]:
    """Return the merges that fill `room` pieces, the alphabet included."""
    if not job.feed.languages:
        return list(map(tuple, _learn(job, models.BPE(), trainers.BpeTrainer, room)["merges"]))
    tokenizer = _learner(job, models.BPE())
    texts, steering = (
        [iter(Path(name).read_bytes().decode().split("\n")) for name in names]
        for names in zip(*job.feed.languages, strict=True)
    )
    trainer = trainers.ParityBpeTrainer(num_merges=room - len(job.alphabet), show_progress=False)
    trainer.train_from_iterator(tokenizer, train_iterators=texts, dev_iterators=steering)
    return list(map(tuple, json.loads(tokenizer.to_str())["model"]["merges"]))


def vocabulary_of(job: Job, merges: list[Merge]) -> dict[str, int]:
    """Number the reserved tokens, then the alphabet, and then what each merge makes."""
    return _ids(job, list(dict.fromkeys([*sorted(job.alphabet), *map("".join, merges)])))


def _ids(job: Job, pieces: list[str]) -> dict[str, int]:
    return {piece: i for i, piece in enumerate([*job.reserved, *pieces])}


def _in_order(vocabulary: dict[str, int]) -> list[str]:
    return sorted(vocabulary, key=vocabulary.__getitem__)


def _bpe(job: Job, room: int) -> models.BPE:
    merges = learn_merges(job, room)
    return models.BPE(
        vocabulary_of(job, merges),
        merges,
        unk_token=_UNKNOWN,
        fuse_unk=True,
        byte_fallback=job.byte_fallback,
        ignore_merges=bool(job.rules.symbols),  # no merge builds a user's symbol
    )


def _unigram(job: Job, room: int) -> models.Unigram:
    learnt = _learn(
        job,
        models.Unigram(),
        trainers.UnigramTrainer,
        round(room * (1 + job.feed.spare_pieces)) + len(MARKERS),
        shrinking_factor=job.feed.shrinking_factor,
        max_piece_length=LONGEST_PIECE,
    )
    # The trainer's order, and the last digits of its scores, change from run to run.
    scores = {
        piece: exact_score(score)
        for piece, score in learnt["vocab"]
        if set(piece).isdisjoint(MARKERS)
    }
    longer = sorted((p for p in scores if len(p) > 1), key=lambda piece: (-scores[piece], piece))
    kept = longer[: room - len(job.alphabet)]  # it may return more than was asked
    # Characters that it pruned come back with made-up scores in any order: give them all one.
    least = min(scores.values())
    rare = least + 0.0001 * len(job.alphabet) + 0.01
    scores |= {c: least for c in job.alphabet if scores.get(c, least) <= rare}
    pieces = sorted([*job.alphabet, *kept], key=lambda piece: (-scores[piece], piece))
    vocabulary = [(token, 0.0) for token in job.reserved] + [(p, scores[p]) for p in pieces]
    return models.Unigram(vocabulary, 0, job.byte_fallback)


def _wordpiece(job: Job, room: int) -> models.WordPiece:
    learnt = _learn(job, models.WordPiece(), trainers.WordPieceTrainer, room)
    return models.WordPiece(_ids(job, _in_order(learnt["vocab"])), unk_token=_UNKNOWN)


def _word(job: Job, room: int) -> models.WordLevel:
    """A word-level model is the commonest words, and they are counted already."""
    lines = Path(job.feed.text).read_bytes().decode().split("\n")[:-1]
    words = [line.split("\t")[0] for line in lines[:room]]
    return models.WordLevel(_ids(job, words), unk_token=_UNKNOWN)


# Train a byte-level BPE, as today's language models have.


def train_model_byte_level(job: Job) -> bytes:
    """Return the content of a tokenizer.json."""
    room = job.size - len(job.reserved) - job.superwords
    merges = _from_documents(job, room) if job.feed.documents else learn_merges(job, room)
    if job.feed.runs:
        rows = [line.split("\t") for line in Path(job.feed.runs).read_bytes().decode().splitlines()]
        vocabulary = vocabulary_of(job, merges)
        tokens = cut_by(models.BPE(vocabulary, merges), [run for run, _ in rows])
        words = zip(tokens, (int(times) for _, times in rows), strict=True)
        merges += further_merges(words, vocabulary, job.superwords)
    model = models.BPE(vocabulary_of(job, merges), merges)
    tokenizer = _with_pipeline(job, model, job.wide_pattern or job.rules.pattern)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(job.reserved)
    return tokenizer.to_str(pretty=True).encode()


def _with_pipeline(job: Job, model: models.BPE, *patterns: str) -> Tokenizer:
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = normalizer_for(job.rules)
    cuts = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in patterns]
    spelling = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*cuts, spelling])
    return tokenizer


def _from_documents(job: Job, room: int) -> list[Merge]:
    """The `stock` method: the library normalises, cuts and counts."""
    learner = _with_pipeline(job, models.BPE(), job.rules.pattern, rf"[\s\S]{{{LONGEST_CHUNK}}}")
    learner.train_from_iterator(
        Path(job.feed.text).read_bytes().decode().split("\0"),
        trainers.BpeTrainer(vocab_size=room, initial_alphabet=[*job.alphabet], show_progress=False),
    )
    return list(map(tuple, json.loads(learner.to_str())["model"]["merges"]))


# Train with SentencePiece, then attach the shared text pipeline.


_THREADS = 4  # fixed, because Unigram's sums, and so its vocabulary, depend on the number


def train_model_sentencepiece(job: Job) -> bytes:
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
