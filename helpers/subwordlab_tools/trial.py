"""What `subwordlab train` does: train, and find text on which the models can be fairly scored."""

from pathlib import Path
from typing import NamedTuple

from subwordlab.chores.heldout import MOST_BYTES, TOO_LITTLE, USUAL_SHARE
from subwordlab.chores.settings import TrainConfig, output_folder
from subwordlab.chores.workspace import scratch_folder
from subwordlab.corpus import TrainingText, with_corpus
from subwordlab.scale.groups import Sample
from subwordlab.tokenizer import Tokenizer
from subwordlab.training import train_on


class Trial(NamedTuple):
    """The saved models, and how to score them."""

    tokenizers: dict[str, Tokenizer]
    folder: Path
    sample: Sample
    basis: str
    no_ranking: str = ""


def train_and_try(config: TrainConfig) -> Trial:
    """Hold out some documents, and train on the rest; or on all, if too few could be held out."""
    if config.holdout is None:
        config = config.replace(holdout=USUAL_SHARE)
    config, source = with_corpus(config)
    folder, why = output_folder(config, "run"), "holdout is 0"
    with scratch_folder() as work:
        text = TrainingText(source, config, work)
        if config.holdout:
            rest = text.holding_out()
            if (held := rest.held).can_rank:
                basis = f"{held} held out with seed {config.seed}, grouped by {held.grouped_by}."
                if held.missing:
                    basis += f" Nothing is held out of {', '.join(held.missing)}: {TOO_LITTLE}."
                if held.too_long:
                    share = f"{held.too_long:.0%} of the text"
                    basis += f" Documents over 60 KB ({share}) are not scored."
                basis += " To train on everything, give holdout=0."
                return Trial(train_on(rest, folder), folder, held, basis)
            if config.fingerprint:  # a record's model comes out as it was
                text = rest
            why = (
                f"there is too little to hold out, {held}. It takes ten different documents, each "
                "under 60 KB and with lines that no other repeats. Raise holdout, or give compare "
                "a --corpus"
            )
        sample = text.sampler.draw(1, MOST_BYTES)
        basis = f"{sample} of the training text, which flatters. Grouped by {sample.grouped_by}."
        return Trial(train_on(text, folder), folder, sample, basis, why)
