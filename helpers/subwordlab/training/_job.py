"""What a child process is told to train. File names are relative to the work folder."""

from dataclasses import dataclass

from subwordlab.tokenizer import BYTE_TOKENS, SPECIAL_TOKENS, TextRules, Variant

# One follows a word's second copy for Hugging Face's Unigram; see _fast.py. No alphabet has them.
MARKERS = "".join(map(chr, [*range(1, 9), *range(14, 28)]))
LONGEST_PIECE = 16  # characters, for every trainer but Hugging Face's BPE, which has no limit


def exact_score(score: float) -> float:
    """Round a Unigram score to 1/128, so that sums of scores are exact even in 32 bits.

    Then a tie between two cuts stays a tie, and every encoder settles it in the same way.
    """
    return round(score * 128) / 128


@dataclass(frozen=True)
class Feed:
    """A trainer's input file, `text`, in which a chunk ends at white space or before a `▁`.

    If it is `counted`, each line is a word, a tab and a count.
    """

    text: str
    counted: bool = False
    seeds: str | None = None
    shrinking_factor: float = 0.75
    spare_pieces: float = 0.0  # train this share more, since pieces with a marker are dropped


@dataclass(frozen=True)
class Job:
    """One model to train."""

    variant: Variant
    size: int
    feed: Feed
    alphabet: str
    rules: TextRules
    special_tokens: tuple[str, ...]
    byte_fallback: bool

    @property
    def reserved(self) -> list[str]:
        """The tokens that come before the learnt ones, in the order of their ids."""
        fallback = BYTE_TOKENS if self.byte_fallback else ()
        return [*SPECIAL_TOKENS, *self.special_tokens, *self.rules.symbols, *fallback]
