"""Choosing one vocabulary size that every variant can reach."""

from contextlib import closing

from subwordlab._base import note
from subwordlab.tokenizer import Tokenizer, Variant
from subwordlab.training._run import Run, Trained

LARGEST_AUTOMATIC_SIZE = 30_000


def train_at_shared_size(run: Run) -> dict[str, Tokenizer]:
    """Try the largest size, and smaller ones until no variant falls short."""
    size = min(run.sizes_chosen_before(), default=LARGEST_AUTOMATIC_SIZE)
    while isinstance(outcome := _try_size(run, size), int):
        size = _well_within(outcome, run.least_size(run.variants))
    if size < LARGEST_AUTOMATIC_SIZE:
        note(f"Vocabulary size: {size:,}, which every variant can reach on this corpus.")
    return run.in_order(outcome, size)


def _try_size(run: Run, size: int) -> dict[Variant, Tokenizer] | int:
    """Return the models, or how far a variant got that fell short.

    Unigram stops the soonest, so nothing is saved or concluded before its models are in.
    """
    done = run.reuse(size)
    missing = [variant for variant in run.variants if variant not in done]
    awaited = {variant for variant in missing if variant.algorithm == "unigram"}
    held: list[Trained] = []

    def short() -> list[Trained]:
        return [one for one in held if one.variant.is_subword and one.size < size]

    def is_wanted(variant: Variant) -> bool:
        return variant in awaited or not short()

    with closing(run.train(missing, size, is_wanted)) as results:
        for trained in results:
            held.append(trained)
            awaited.discard(trained.variant)
            if awaited:
                continue
            unigrams = [one for one in short() if one.variant.algorithm == "unigram"]
            if short() and (least := run.least_size(run.variants)) < size:
                return max(min(one.size for one in unigrams or short()), least)
            done |= {one.variant: run.save(one) for one in held}
            held.clear()
    return done


def _well_within(reach: int, least: int) -> int:
    """Return a round size well within reach: at its limit, Unigram never gets to prune."""
    size = least + (reach - least) * 4 // 5
    step = 10 ** max(len(str(size)) - 2, 0)
    return max(size // step * step, least)
