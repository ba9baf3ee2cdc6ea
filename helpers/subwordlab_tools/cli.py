"""The commands and their flags. Each is carried out by its namesake in `_commands.py`."""

import argparse
import atexit
import gc
import io
import math
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from subwordlab import __version__
from subwordlab.chores.notes import LabError
from subwordlab.chores.settings import TrainConfig
from subwordlab.pipeline import ALL_VARIANTS

Add = Callable[..., object]
_SAMPLES = "let the report quote the corpus, which makes it as private as the corpus"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LabError(f"{message}. See `{self.prog} --help`.")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="subwordlab", description="Train tokenizers, and see what they do.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command")

    def command(name: str, summary: str, details: str | None = None) -> Add:
        return commands.add_parser(name, help=summary, description=details or summary).add_argument

    _add_tokenizer_commands(command)
    _add_course_commands(command)
    return parser


def _add_tokenizer_commands(command: Callable[..., Add]) -> None:
    add = command("train", "train tokenizers on a corpus, and compare them")
    add(
        "words",
        nargs="*",
        metavar="CORPUS|KEY=VALUE",
        help="files, folders, globs, enko, bnwiki or starter (the default); and any setting",
    )
    _add_setting(add, "--out", metavar="DIR")
    _add_setting(add, "--name")
    add(
        "--variant",
        metavar="V",
        dest="variants",
        action="append",
        help=f"one of {', '.join(ALL_VARIANTS)} (default: the first four)",
    )
    _add_setting(add, "--vocab-size", metavar="N", type=int)
    _add_setting(add, "--method", choices=["auto", "fast", "stock"])
    _add_setting(add, "--holdout", metavar="SHARE", type=float)
    _add_setting(add, "--group-by", metavar="G")
    _add_setting(add, "--seed", metavar="N", type=int)
    _add_setting(add, "--workers", metavar="N", type=int)
    _add_setting(add, "--scheduler", metavar="ADDRESS")
    add("--config", metavar="FILE", help="a YAML or JSON settings file, or a model's record")
    add("--samples", action="store_true", help=_SAMPLES)
    _add_reading_options(add)

    add = command("sentences", "print a corpus, one sentence a line")
    add("words", nargs="+", metavar="CORPUS")
    _add_reading_options(add)

    add = command("tokenize", "print the tokens of a text")
    add("model", metavar="MODEL", help="a .json or .model file, or a Hub model's name")
    add("text", metavar="TEXT", nargs="?", help="default: each line of standard input")
    add("--ids", action="store_true", help="print ids instead of pieces")
    add(
        "--readable",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="show a byte-level model's pieces as characters (the default), or else raw",
    )

    add = command("compare", "rank any tokenizers on text that they have not seen")
    add(
        "words",
        nargs="+",
        metavar="MODEL",
        help="a run folder, a model's file or folder, or a Hub name",
    )
    add("--corpus", metavar="C", action="append", help="text to rank them on; repeat it for more")
    add("--parallel", metavar="FILE", help="a table of translations, for each language's premium")
    _add_setting(add, "--group-by", metavar="G")
    add("--text", help="show the tokens of this text")
    add("--html", metavar="FILE", help="write a self-contained report")
    add("--samples", action="store_true", help=_SAMPLES)
    add("--json", action="store_true", help="print the results as JSON")
    _add_reading_options(add)

    add = command("fetch", "fetch a sample of Wikipedia into the workspace")
    add("words", nargs="*", metavar="NAME", help="enko (the default), bnwiki or language codes")
    add("--articles", metavar="N", type=int, help="default: about 50 MB")
    add("--seed", metavar="N", type=int, default=42, help="chooses the sample")

    add = command("extend", "teach a BPE new tokens from a corpus, and keep its old ids")
    add("base", metavar="MODEL", help="a model's file or folder, or a Hub name")
    add("words", nargs="+", metavar="CORPUS")
    add("--new-tokens", metavar="N", type=_count, default=8000, help="default: %(default)s")
    add("--out", metavar="DIR", help="default: tokenizers/MODEL_CORPUS in the workspace")
    _add_setting(add, "--group-by", metavar="G")
    _add_reading_options(add)

    add = command("export", "write folders that transformers or tiktoken opens")
    add("source", metavar="MODEL|RUN_DIR")
    add("--out", metavar="DIR", required=True, help="where to write")
    add("--format", choices=["transformers", "tiktoken"], help="default: transformers")
    add("--chat", choices=["chatml"], help="add this chat template, and match special tokens")


def _add_reading_options(add: Add) -> None:
    _add_setting(add, "--text-column", metavar="C")
    _add_setting(add, "--where", metavar="COLUMN=VALUE", action="append")
    _add_setting(add, "--encoding", metavar="E")
    _add_setting(add, "--bad-bytes", choices=["error", "skip"])
    _add_setting(add, "--header", action=argparse.BooleanOptionalAction)
    _add_setting(add, "--columns", metavar="A,B,C")
    _add_setting(add, "--whole-files", action=argparse.BooleanOptionalAction)


def _add_setting(add: Add, flag: str, **options: object) -> None:
    """Add a training setting's flag, with its description in the style of a line of help."""
    setting = TrainConfig.model_fields[flag[2:].replace("-", "_")]
    words = str(setting.description).replace("`", "").removesuffix(".")
    add(flag, help=words[0].lower() + words[1:], **options)


def _add_course_commands(command: Callable[..., Add]) -> None:
    add = command(
        "lab",
        "open the course in JupyterLab",
        "Open the labs in JupyterLab. Outside a clone of the course they are first "
        "copied to a folder of yours. A lab that is already there is never overwritten.",
    )
    add("folder", nargs="?", help="copy the labs here (default: subwordlab-labs)")
    add("--port", type=_port, help="the port to serve on (default: 8888)")
    add("--no-browser", action="store_true", help="only print the address")
    add("--update", action="store_true", help="get the new labs, and carry your work into them")
    add("--copy-only", action="store_true", help="copy, and start nothing")

    add = command(
        "book",
        "build the course as a web site",
        "Run the labs and build the book that book.toml describes. The labs use the "
        "Wikipedia in your workspace if you have fetched it, and otherwise the starter corpus.",
    )
    add("folder", nargs="?", help="where book.toml is (default: here or above)")
    add("--out", metavar="DIR", help="build here (default: _build by book.toml)")
    add("--serve", action="store_true", help="then preview it until Ctrl-C")
    add("--port", type=_port, default=8000, help="for --serve (default: 8000)")
    add("--rerun", action="store_true", help="run unchanged labs again too")
    _add_workers(add, "labs")
    add(
        "--stamp",
        action="store_true",
        help="build nothing: write book.toml's repository into the labs' set-up cells and buttons",
    )

    add = command(
        "grade",
        "score submitted notebooks into a CSV",
        "Run each notebook in a folder or a zip, judge its exercises, and write a CSV with a row "
        "for each student, and their feedback pages beside it. The students' code runs in a "
        "sandbox.",
    )
    add("source", type=_path, metavar="FOLDER|ZIP", help="the submissions, as they were downloaded")
    add("--out", type=_path, metavar="FILE", help="default: grades/FOLDER.csv in the workspace")
    add("--checks", type=_path, metavar="FILE", help="private inputs, exercises and weights")
    add("--gradescope", type=_path, metavar="FILE", help="grade one student into this results.json")
    add("--names", type=_names, metavar="PATTERN", help="finds (?P<student>...) in a file's path")
    add("--no-sandbox", action="store_true", help="run the students' code as yourself")
    add("--timeout", type=_seconds, default=300, metavar="S", help="for a notebook (default: 300)")
    add("--cell-timeout", type=_seconds, metavar="S", help="for a cell (default: a third of that)")
    _add_workers(add, "notebooks")


def _path(word: str) -> Path:
    return Path(word).expanduser().resolve()


def _names(word: str) -> re.Pattern[str]:
    with suppress(re.error):
        if "student" in (pattern := re.compile(word)).groupindex:
            return pattern
    raise argparse.ArgumentTypeError(r"give a regular expression such as '_(?P<student>\d{8})_'")


def _add_workers(add: Add, things: str) -> None:
    add(
        "--workers",
        type=_count,
        default=min(os.cpu_count() or 1, 2),
        metavar="N",
        help=f"how many {things} run at once (default: %(default)s)",
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 up, not {text!r}")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"give a number up to 65535, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"give a number of seconds above 0, not {text!r}")
    return seconds


# Running a command, and how it ends.


def _run(argv: Sequence[str] | None) -> int:
    parser = make_parser()
    words = list(sys.argv[1:] if argv is None else argv)
    if words and "=" in words[0] and not words[0].startswith("-"):
        words.insert(0, "train")  # ekorpkit's command lines name no command
    args, rest = parser.parse_known_args(words)
    plain = not any(word.startswith("-") for word in rest)  # argparse leaves those after an option
    if plain and hasattr(args, "words"):
        args.words += rest
    elif plain and len(rest) == 1 and hasattr(args, "model") and args.text is None:
        args.text = rest[0]
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if args.command is None:
        parser.print_help()
        return 0
    from subwordlab_tools import commands

    getattr(commands, args.command)(args)
    sys.stdout.flush()
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    # Results are UTF-8 whatever the locale is: they are often piped into a file.
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)
    if argv is None:  # we are the program, so a polite kill may clean up as Ctrl-C does
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        gc.set_threshold(100_000)  # looking for cycles among our many small objects is slow
        atexit.register(gc.freeze)
    try:
        return _run(argv)
    except KeyboardInterrupt:
        print("subwordlab: stopped. Run the same command to go on.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except LabError as error:
        print(f"subwordlab: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"subwordlab: {error}. Check the path and the free space.", file=sys.stderr)
        return 2
