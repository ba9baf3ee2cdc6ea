"""Give a language model rows for the tokens that `extend` has added."""

from typing import Any, TypeVar

from subwordlab.adapting.load import as_tokenizer
from subwordlab.chores.notes import LabError, import_extra, warn
from subwordlab.chores.workspace import StrPath
from subwordlab.pipeline import SPACE
from subwordlab.tokenizer import Tokenizer

Model = TypeVar("Model")


def grow_embeddings(
    model: Model, base: Tokenizer | StrPath, extended: Tokenizer | StrPath
) -> Model:
    """Resize a transformers model in place, from `base`'s vocabulary to `extended`'s.

    A new token's row starts as the mean of the rows of the old tokens that spelt it: in the
    input embeddings, and in the output layer if that is not tied to them. Old rows stay.
    """
    torch = import_extra("torch", "models", "grow_embeddings")
    old, new = as_tokenizer(base), as_tokenizer(extended)
    network: Any = model
    if not hasattr(network, "resize_token_embeddings"):
        raise LabError(f"The model is a {type(model).__name__}. Give one of transformers' models.")
    if new.vocab[: old.vocab_size] != old.vocab:
        raise LabError(
            f"{new.name} does not keep the ids of {old.name}. "
            "Give the base first, and then what extend made of it."
        )
    if (rows := len(network.get_input_embeddings().weight)) < old.vocab_size:
        raise LabError(
            f"The model has {rows:,} rows, but {old.name} has {old.vocab_size:,} tokens. "
            "Give the tokenizer that the model was trained with."
        )
    if rows == new.vocab_size > old.vocab_size:
        warn(f"The model has {rows:,} rows already, perhaps trained ones. It is left as it is.")
        return model
    if rows < new.vocab_size:  # some models come with rows to spare
        network.resize_token_embeddings(new.vocab_size, mean_resizing=False)
    output = network.get_output_embeddings()
    tables = [network.get_input_embeddings().weight]
    tables += [getattr(output, name, None) for name in ("weight", "bias")]
    with torch.no_grad():
        for token_id, pieces in _old_pieces(old, new).items():
            for table in {id(table): table for table in tables if table is not None}.values():
                table[token_id] = table[pieces].float().mean(0)
    return model


def _old_pieces(old: Tokenizer, new: Tokenizer) -> dict[int, list[int]]:
    """Undo the new merges. What no merge made, such as a new letter, the old tokenizer spells."""
    halves = {left + right: (left, right) for left, right in new.ranks}
    spelling = {piece: [i] for i, piece in enumerate(old.vocab)}
    for piece in new.vocab[old.vocab_size :]:
        if piece in halves and all(half in spelling for half in halves[piece]):
            spelling[piece] = [i for half in halves[piece] for i in spelling[half]]
        else:
            ids = old.encode(piece)
            spelling[piece] = [i for i in ids if old.vocab[i] != SPACE] or ids
    return {i: spelling[new.vocab[i]] for i in range(old.vocab_size, new.vocab_size)}
