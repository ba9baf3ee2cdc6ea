"""The part of grading that runs in the sandbox, with the notebook. Nothing here is trusted.

A request is a pickled function with its arguments. The reply is an `Outcome` in plain data, as a
line of JSON, so that no class or code of a student's comes out.
"""

import ast
import ctypes
import json
import os
import pickle
from collections import defaultdict, deque
from collections.abc import KeysView, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import filterfalse
from operator import call
from typing import Any

import subwordlab
from subwordlab.course.judge import Ask, Outcome, is_blank, observed

_KINDS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque, bytes, dict)}
# For a mere user, these system calls reach the network, outlive a kill, or leave a note for later.
_FORBIDDEN = b"socket io_uring_setup setsid setpgid shmget msgget semget mq_open add_key keyctl"

_shell: Any
_variables: dict[str, Any] = {}  # the notebook's
_checked: dict[str, Any] = {}  # the last answer given to `check`, with the variables of that moment
_defined: dict[str, list] = defaultdict(list)  # the newest first


@dataclass(frozen=True)
class Other:
    """Stands for an object that is no plain data. It equals only one that prints the same."""

    text: str

    def __repr__(self) -> str:
        return self.text


def encoded(value: Any) -> Any:
    """Return a value in a form that JSON keeps.

    >>> encoded({"a": {2}})
    ['dict', [['tuple', ['a', ['set', [2]]]]]]
    """
    if hasattr(value, "to_dict"):  # pandas
        value = value.to_dict()
    elif hasattr(value, "tolist"):  # NumPy and torch
        value = value.tolist()
    elif isinstance(value, Fraction):
        value = float(value)
    elif isinstance(value, KeysView):
        value = set(value)
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Mapping):
        return ["dict", [*map(encoded, value.items())]]
    for name, kind in _KINDS.items():
        if isinstance(value, kind):
            return [name, [*map(encoded, value)]]
    return ["other", repr(value)]


def decoded(data: Any) -> Any:
    """Undo `encoded`, outside the sandbox. Data of another shape raises an error."""
    if not isinstance(data, list):
        return data
    name, items = data
    return Other(str(items)) if name == "other" else _KINDS[name](map(decoded, items))


def serve() -> None:
    """Answer requests until there are no more. The notebook's input and output lead nowhere."""
    global _shell
    from IPython import InteractiveShell

    _shell = InteractiveShell.instance(user_ns=_variables)
    _shell.enable_gui = lambda _=None: None  # for %matplotlib
    subwordlab.check = subwordlab.course.check = _remember  # the judging comes later
    # Notebooks that were handed in may ask `load_corpus` for Wikipedia, which is not here.
    subwordlab.load_corpus = subwordlab.corpus.lab_corpus
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    for stream in 0, 1, 2:
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    while True:
        function, *arguments = pickle.load(requests)
        print(json.dumps(encoded(function(*arguments))), file=replies, flush=True)


def forbid_calls() -> Outcome:
    """Do with seccomp some of what namespaces would. The value is 0 if that works."""
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(0x7FFF0000))  # allow all other calls
    for name in _FORBIDDEN.split():  # each fails as "not permitted"
        seccomp.seccomp_rule_add(rules, 0x50001, seccomp.seccomp_syscall_resolve_name(name), 0)
    return Outcome(seccomp.seccomp_load(rules))


def _remember(name: str, answer: object) -> None:
    _checked[name] = answer, dict(_variables)
    if callable(answer):
        _defined[name].append(answer)  # behind those of the exercise's own name


def run_statement(cell: str, index: int, seconds: float, functions: dict[str, str]) -> Outcome:
    """Run one statement of a cell. The value is true if the cell has so many.

    `functions` has the exercise for each name under which an answer may be defined.
    """
    statements = []

    def run() -> None:
        code = _shell.transform_cell(cell.removeprefix("%%time\n"))
        statements.extend(ast.parse(code, "this cell").body[index : index + 1])
        module = ast.Module(statements, [])
        exec(_shell.compile(module, _shell.compile.cache(code), "exec"), _variables)

    outcome = observed(run, call, (), seconds)
    for function, name in functions.items():
        answer = _variables.get(function)
        if getattr(answer, "__module__", "") == "__main__" and answer not in _defined[name]:
            _defined[name].insert(0, answer)
    return outcome._replace(value=len(statements))


def with_answer(name: str, choice: int, function: Ask, *arguments: Any) -> Outcome:
    """Apply a function to an answer: 0 is the one last checked, 1 the newest that is no blank."""
    now = dict(_variables)
    if choice == 0:
        answer, then = _checked.get(name, (None, {}))
        _variables.update(then)  # a later cell may have rebound what the answer uses
    else:
        answer = dict(enumerate(filterfalse(is_blank, _defined[name]), 1)).get(choice)
    outcome = function(answer, *arguments)
    _variables.update(now)
    return outcome
