"""Training: settings, the trainers of both libraries, and the run folder."""

from typing import TYPE_CHECKING

from subwordlab._base import lazy_names

if TYPE_CHECKING:
    from subwordlab.training._config import TrainConfig, as_yaml
    from subwordlab.training._descriptions import DESCRIPTIONS
    from subwordlab.training._embeddings import grow_embeddings
    from subwordlab.training._extend import extend
    from subwordlab.training._heldout import load_heldout, shared_heldout
    from subwordlab.training._quick import train_quickly
    from subwordlab.training._run_folder import load_records, load_tokenizers, record_of
    from subwordlab.training._seen import hashes_of, seen_in
    from subwordlab.training._train import train
    from subwordlab.training._trial import train_and_try

__all__ = ["TrainConfig", "extend", "load_heldout", "load_records", "load_tokenizers", "train"]

__getattr__, __dir__ = lazy_names(__name__)
