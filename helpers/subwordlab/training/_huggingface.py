"""Train with Hugging Face `tokenizers`, then attach the shared text pipeline."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from subwordlab.tokenizer import (
    SPACE,
    SPECIAL_TOKENS,
    chunk_pattern,
    decoding_steps,
    normalizer_for,
)
from subwordlab.training._child import LONGEST_PIECE, MARKERS, Job, exact_score
from subwordlab.training._continuing import Merge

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
