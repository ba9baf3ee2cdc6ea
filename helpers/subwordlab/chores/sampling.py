"""Cut a text at random: BPE dropout, and Unigram sampling.

Both libraries can, but neither takes a seed for a call, so a run could not be repeated.
"""

import math
from itertools import accumulate, groupby, pairwise
from operator import itemgetter
from random import Random
from typing import TYPE_CHECKING

from subwordlab.chores.notes import LabError
from subwordlab.pipeline import SPACE

if TYPE_CHECKING:
    from subwordlab.tokenizer import Tokenizer

_MOST_TOKENS = 32  # cut again at once; the time grows with the square of a word's length


def sampled(tok: "Tokenizer", text: str, sample: float, chance: Random) -> list[int]:
    """Return other ids for the same text. Special tokens, bytes and a user's symbols stay whole."""
    if not 0 <= sample <= 1:
        raise LabError(f"sample is {sample!r}. Give a number from 0 to 1, such as 0.1.")
    if tok.algorithm not in ("bpe", "unigram") or tok.word_prefix or tok.word_suffix:
        raise LabError(
            f"Cannot sample from {tok.name}. Leave out sample, or use a Unigram model "
            "or a BPE whose pieces have no affix such as </w>."
        )
    # Take the plain cut, and number its words: no new piece may join two of them.
    if tok.library == "spm":
        plain = tok.encode(text)
        words = accumulate(tok.vocab[i].startswith(SPACE) for i in plain)
    else:
        encoding = tok.native.encode(tok.in_form(text), add_special_tokens=False)
        plain, words = encoding.ids, encoding.word_ids
    cut, ids = _drop_merges if tok.algorithm == "bpe" else _draw_path, []
    tokens = zip(words, (tok.vocab[i] in tok.ordinary for i in plain), plain, strict=True)
    for (_, is_learnt), group in groupby(tokens, itemgetter(0, 1)):
        run = [i for _, _, i in group]
        if not is_learnt:
            ids += run
            continue
        for start in range(0, len(run), _MOST_TOKENS):
            letters = "".join(tok.vocab[i] for i in run[start : start + _MOST_TOKENS])
            ids += [tok.ordinary[piece] for piece in cut(tok, letters, sample, chance)]
    return ids


def _drop_merges(tok: "Tokenizer", word: str, dropout: float, chance: Random) -> list[str]:
    """BPE dropout: at each step, pass over each merge by chance, and make the best that is left."""
    pieces = list(word)
    while left := [
        (tok.ranks[pair], place)
        for place, pair in enumerate(pairwise(pieces))
        if pair in tok.ranks and chance.random() >= dropout
    ]:
        _, place = min(left)
        pieces[place : place + 2] = [pieces[place] + pieces[place + 1]]
    return pieces


def _draw_path(tok: "Tokenizer", word: str, alpha: float, chance: Random) -> list[str]:
    """Unigram: draw a cut in proportion to its probability to the power of `alpha`."""
    # Forward: for each place, the log of the weight of all cuts up to it, and the share that each
    # last piece has in that, by where it starts.
    scores, totals, shares = tok.scores or [], [0.0], {}
    for end in range(1, len(word) + 1):
        logs = {
            start: totals[start] + alpha * scores[i]
            for start in range(end)
            if totals[start] > -math.inf and (i := tok.ordinary.get(word[start:end])) is not None
        }
        most = max(logs.values(), default=-math.inf)
        shares[end] = {start: math.exp(log - most) for start, log in logs.items()}
        totals.append(most + math.log(sum(shares[end].values()) or 1))
    # Backward: draw the last piece, then the one before it.
    pieces, end = [], len(word)
    while end:
        (start,) = chance.choices(list(shares[end]), list(shares[end].values()))
        pieces.append(word[start:end])
        end = start
    return pieces[::-1]
