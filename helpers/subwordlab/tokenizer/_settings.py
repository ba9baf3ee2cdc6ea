"""What transformers keeps beside a tokenizer.json: tokens' roles, a chat template, limits."""

import json
from pathlib import Path
from typing import Any

from subwordlab._base import LabError, read_file

Settings = dict[str, Any]

CONFIG, _OLD_ROLES, _TEMPLATE = SETTINGS_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
)
MORE_TEMPLATES = "additional_chat_templates/*.jinja"
WHISPER = "<|startoftranscript|>"  # only that family has this token
_ROLES = [f"{role}_token" for role in ("unk", "bos", "eos", "pad", "sep", "cls", "mask")]
_OTHERS = [
    *("chat_template", "model_max_length", "model_input_names", "padding_side", "truncation_side"),
    *("split_special_tokens", "clean_up_tokenization_spaces", "add_prefix_space"),
    *("language", "task", "predict_timestamps", "processor_class"),  # Whisper's
]


def settings_in(folder: Path) -> Settings | None:
    """Return the settings in a model's folder, or None if it has no file of them."""
    files = [folder / name for name in (_OLD_ROLES, CONFIG, _TEMPLATE) if (folder / name).is_file()]
    found: Settings = {}
    templates = {}
    files += sorted(folder.glob(MORE_TEMPLATES))
    for file in files:
        try:
            text = read_file(file).decode("utf-8-sig")
            if file.suffix == ".jinja":
                templates["default" if file.name == _TEMPLATE else file.stem] = text
                given = {"chat_template": text if list(templates) == ["default"] else templates}
            else:
                given = json.loads(text)
            found |= {k: v for k, v in _kept(given).items() if v is not None or k not in found}
        except (ValueError, TypeError, KeyError) as error:
            raise LabError(
                f"{file} is damaged. Download it again, or move it away to load the model without."
            ) from error
    return found if files else None


def settings_of(fast: Any) -> Settings:
    """Return the settings of one of transformers' tokenizers."""
    given = {name: getattr(fast, name, None) for name in _OTHERS} | fast.special_tokens_map
    return _kept({name: value for name, value in given.items() if value is not None})


def _kept(given: Settings) -> Settings:
    kept = {name: value for name, value in dict(given).items() if name in _ROLES + _OTHERS}
    if isinstance(named := kept.get("chat_template"), dict):  # a file holds several as a list
        kept["chat_template"] = [{"name": name, "template": text} for name, text in named.items()]
    return kept | {r: kept[r]["content"] for r in _ROLES if isinstance(kept.get(r), dict)}
