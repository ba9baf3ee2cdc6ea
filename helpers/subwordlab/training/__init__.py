"""Training: settings, the trainers of both libraries, and the run folder."""

from typing import TYPE_CHECKING

from subwordlab._base import lazy_names

if TYPE_CHECKING:
    from subwordlab.training._config import TrainConfig, as_yaml
    from subwordlab.training._run_folder import load_records, load_tokenizers
    from subwordlab.training._train import train, train_run

__all__ = ["TrainConfig", "load_records", "load_tokenizers", "train"]

__getattr__, __dir__ = lazy_names(__name__)
