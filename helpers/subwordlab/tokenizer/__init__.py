"""One face for Hugging Face and SentencePiece models."""

from typing import TYPE_CHECKING

from subwordlab._base import lazy_names

if TYPE_CHECKING:
    from subwordlab.tokenizer._face import Tokenizer, model_of, with_settings
    from subwordlab.tokenizer._huggingface import (
        BYTE_LETTERS,
        GPT2_PATTERN,
        decoding_steps,
        normalizer_for,
        steps_of,
    )
    from subwordlab.tokenizer._loading import as_tokenizer, load_tokenizer
    from subwordlab.tokenizer._pipeline import (
        BYTE_TOKENS,
        CHUNK_PATTERN,
        ESCAPES,
        FORMS,
        JOINERS,
        SPACE,
        SPECIAL_TOKENS,
        WHITE_SPACE_RUN,
        TextRules,
        byte_pattern,
        chunk_pattern,
    )
    from subwordlab.tokenizer._sentencepiece import parse_model
    from subwordlab.tokenizer._settings import WHISPER
    from subwordlab.tokenizer._variants import ALL_VARIANTS, VARIANTS, Variant
    from subwordlab.tokenizer.export._javascript import for_javascript
    from subwordlab.tokenizer.export._tiktoken import tiktoken_files
    from subwordlab.tokenizer.export._tokenizer_json import convert
    from subwordlab.tokenizer.export._transformers import transformers_files

__all__ = ["Tokenizer", "load_tokenizer"]

__getattr__, __dir__ = lazy_names(__name__)
