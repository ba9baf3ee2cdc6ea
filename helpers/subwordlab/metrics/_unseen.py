"""Keep a model's own training text out of a ranking."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from subwordlab._base import warn
from subwordlab.corpus import Sample
from subwordlab.tokenizer import Tokenizer
from subwordlab.training import hashes_of, seen_in


def unseen(
    tokenizers: dict[str, Tokenizer], sample: Sample, *, aligned: bool = False
) -> tuple[Sample, str]:
    """Return the documents that no model is known to have trained on, or why none can be ranked.

    If they are most of any group, the rest is no fair sample. `aligned` groups lose whole rows.
    """
    files = {name: hashes_of(tok) for name, tok in tokenizers.items()}
    found = {file: seen_in(file, sample.documents) for file in set(files.values()) if file}
    names = [name for name, file in files.items() if file and found[file]]
    seen = set[str]().union(*found.values())
    if not seen:
        return sample, ""
    if any(2 * sum(map(seen.__contains__, own)) > len(own) for own in sample.texts.values()):
        return sample, trained_on(names)
    if aligned:
        rows = [row for row in zip(*sample.texts.values(), strict=True) if seen.isdisjoint(row)]
        texts = {group: [row[i] for row in rows] for i, group in enumerate(sample.texts)}
    else:
        texts = {group: [t for t in own if t not in seen] for group, own in sample.texts.items()}
    warn(f"Left out {len(seen):,} of the texts, as {listed(names)} trained on the same.")
    return replace(sample, texts=texts), ""


def trained_on(names: Collection[str]) -> str:
    return f"this is training text of {listed(names)}. Give other text" if names else ""


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
