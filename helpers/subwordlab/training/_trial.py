"""What `subwordlab train` does: train, and find text on which the models can be fairly scored."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from subwordlab.corpus import Sample
from subwordlab.tokenizer import Tokenizer
from subwordlab.training._config import TrainConfig
from subwordlab.training._heldout import LONGEST_KB, MOST_BYTES, USUAL_SHARE, left_out
from subwordlab.training._train import holding_out, spooled, train_run


@dataclass(frozen=True)
class Trial:
    """The saved models, and how to score them. The fields are those of `metrics.compare`."""

    tokenizers: dict[str, Tokenizer]
    folder: Path
    sample: Sample
    basis: str
    no_ranking: str = ""


def train_and_try(config: TrainConfig, meanwhile: Callable[[], object]) -> Trial:
    """Hold out some documents, and train on the rest; or on all, if too few could be held out."""
    share = USUAL_SHARE if config.holdout is None else config.holdout
    with spooled(config.replace(holdout=share), None, watch=True) as read:
        why = "holdout is 0"
        if share:
            rest = holding_out(read)
            if (held := rest.held).can_rank:
                return Trial(train_run(rest, meanwhile), read.folder, held, _basis(held, config))
            read = rest if config.fingerprint else read  # a record's model comes out as it was
            why = (
                f"there is too little to hold out, {held}. It takes ten different documents, each "
                f"under {LONGEST_KB} KB and with lines that no other repeats. Raise holdout, or "
                "give compare a --corpus"
            )
        sample = read.sampler.draw(1, MOST_BYTES)
        basis = f"{sample} of the training text, which flatters. Grouped by {sample.grouped_by}."
        return Trial(train_run(read, meanwhile), read.folder, sample, basis, why)


def _basis(held: Sample, config: TrainConfig) -> str:
    basis = f"{held} held out with seed {config.seed}, grouped by {held.grouped_by}."
    if held.missing:
        basis += f" {left_out(held)}"
    if held.too_long:
        basis += (
            f" Documents over {LONGEST_KB} KB ({held.too_long:.0%} of the text) are not scored."
        )
    return f"{basis} To train on everything, give holdout=0."
