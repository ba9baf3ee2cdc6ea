"""How much say each group of a corpus has: by `weights`, or by a parallel text for `parity`."""

from collections.abc import Iterable
from dataclasses import dataclass

import tokenizers.trainers

from subwordlab._base import LabError, warn
from subwordlab.corpus import BLANK, Shards, fingerprint, group_called, read_parallel
from subwordlab.tokenizer import Variant
from subwordlab.training._config import TrainConfig, variants_of


@dataclass(frozen=True)
class Shares:
    """Each list is empty, or has an entry for each group, in the order of the shards' groups."""

    weights: list[float]  # the least is 1, so that no count shrinks to nothing
    parallel: list[list[str]]
    grouping: str

    def facts(self, variant: Variant) -> list[object]:
        """Return what shapes this variant's model, for the key by which it is reused."""
        if self.parallel and variant.can_seek_parity:
            return [self.grouping, [fingerprint([texts]) for texts in self.parallel]]
        return [self.grouping, self.weights] if self.weights else []


def shares_of(config: TrainConfig, shards: Shards) -> Shares:
    if (config.weights or config.parity) and len(shards.groups) < 2:
        raise LabError(
            f"Grouped by {config.group_by}, the corpus is all one group ({_some(shards.groups)}). "
            f"Choose another group_by, or leave out {'parity' if config.parity else 'weights'}."
        )
    return Shares(_weights(config, shards.groups), _parallel(config, shards), shards.grouping)


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:12]) + f" and {len(listed) - 12} more" * (len(listed) > 12)


def _weights(config: TrainConfig, sizes: dict[str, int]) -> list[float]:
    if config.weights is None:
        return []
    if config.weights == "equal":
        if BLANK in sizes and config.pipeline > 1:
            raise LabError(
                f"Some rows have no {config.group_by}, and weights=equal would give their group, "
                f"{BLANK}, of {sizes[BLANK]:,} bytes, as much say as any other. Fill in their "
                f"{config.group_by}, leave them out with where, or give each group's weight."
            )
        return [max(sizes.values()) / size for size in sizes.values()]
    given: dict[str, float] = {}
    for name, weight in config.weights.items():
        groups = group_called(name, sizes)
        if len(groups) != 1 or groups[0] in given:
            fault = "does not name one group of its own" if groups else "is no group"
            raise LabError(f"In weights, {name!r} {fault}. The groups are: {_some(sizes)}.")
        given[groups[0]] = weight
    weights = [given.get(group, 1.0) for group in sizes]
    return [weight / min(weights) for weight in weights]


def _parallel(config: TrainConfig, shards: Shards) -> list[list[str]]:
    if not config.parity:
        return []
    if not hasattr(tokenizers.trainers, "ParityBpeTrainer"):
        raise LabError(
            'parity needs a newer tokenizers. Run: pip install "tokenizers>=0.23.2,<1", '
            "or use weights."
        )
    columns = read_parallel(config.parity)
    texts = {
        group: columns[name] for name in columns for group in group_called(name, shards.groups)
    }
    if missing := [group for group in shards.groups if group not in texts]:
        raise LabError(
            f"{config.parity} has no column for {_some(missing)}: it has {_some(columns)}. "
            "Name a column after each group, or leave a group out with where."
        )
    if others := [variant.name for variant in variants_of(config) if not variant.can_seek_parity]:
        warn(f"parity steers only Hugging Face's BPE. Training as usual: {', '.join(others)}.")
    return [texts[group] for group in shards.groups]
