"""What an exercise is, and how an answer to it is judged."""

import copy
import dis
import inspect
import io
import math
import signal
import threading
import time
import traceback
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from numbers import Real
from types import FrameType
from typing import Any, Literal, NamedTuple

WIDTH = 300


def _plain(value: Any) -> Any:
    """Turn an array, a tensor or a NumPy number into Python's own types."""
    return value.tolist() if hasattr(value, "tolist") and not hasattr(value, "index") else value


def equal(got: Any, expected: Any) -> bool:
    """Compare by content: a list may stand for a tuple, and floats may differ by rounding."""
    got, expected = _plain(got), _plain(expected)
    if isinstance(expected, float):
        if isinstance(got, int) and got.bit_length() > 1000:  # too large for a float
            return False
        return isinstance(got, Real) and (
            math.isclose(got, expected, rel_tol=1e-6, abs_tol=1e-12)
            or (math.isnan(got) and math.isnan(expected))
        )
    if isinstance(expected, Mapping):
        return (
            isinstance(got, Mapping)
            and got.keys() == expected.keys()
            and all(equal(got[key], expected[key]) for key in expected)
        )
    if isinstance(expected, list | tuple):
        return (
            isinstance(got, list | tuple)
            and len(got) == len(expected)
            and all(map(equal, got, expected))
        )
    if hasattr(expected, "equals"):  # pandas
        return bool(expected.equals(got))
    return (got == expected) is True


def brief(value: Any) -> str:
    """Return a value's `repr`, cut to a few lines' length."""
    if callable(value) and hasattr(value, "__name__"):
        return str(value.__name__)
    text = repr(dict(value) if isinstance(value, Mapping) else value)
    if len(text) <= WIDTH:
        return text
    size = f" ({len(value):,} in all)" if isinstance(value, str | list | tuple | dict | set) else ""
    return f"{text[:WIDTH]} …{size}"


def difference(got: Any, expected: Any) -> str:
    """Point at the first difference, where the eye would not find it. Otherwise return ''."""
    shown = brief(got), brief(expected)
    if shown[0] != shown[1] and len({unicodedata.normalize("NFC", text) for text in shown}) == 1:
        return f"They look alike, but the code points differ: {shown[0]!a} and {shown[1]!a}."
    if max(map(len, shown)) < 60:
        return ""
    if isinstance(got, Mapping) and isinstance(expected, Mapping):
        for key in expected:
            if key not in got:
                return f"The key {brief(key)} is missing."
            if not equal(got[key], expected[key]):
                return f"At {brief(key)} you have {brief(got[key])}, not {brief(expected[key])}."
        for key in got:
            if key not in expected:
                return f"The key {brief(key)} should not be there."
    if isinstance(got, list | tuple) and isinstance(expected, list | tuple):
        for index, (yours, right) in enumerate(zip(got, expected, strict=False)):
            if not equal(yours, right):
                return f"At index {index} you have {brief(yours)}, not {brief(right)}."
        if len(got) != len(expected):
            return f"Yours has {len(got):,} items, not {len(expected):,}."
    return ""


Function = Callable[..., Any]


def call(answer: Function, *arguments: Any) -> Any:
    """Observe an answer in the usual way: by what it returns."""
    return answer(*arguments)


@dataclass(frozen=True)
class Mistake:
    """A plausible wrong answer, and what to say to a student who gives it.

    An answer gets the remark if it behaves as `answer` does on every input so far, up to the one
    that it fails. `when(got, expected)`, if given, recognises the mistake instead, by its symptom.
    """

    answer: Function
    remark: str
    when: Callable[[Any, Any], bool] | None = None


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """A function for the student to write, and the means to judge it by its behaviour."""

    name: str
    # Shown with the imports, constants and functions of its module that it uses.
    solution: Function
    # Gives a tuple of arguments for each trial, the simplest first. It runs at each check.
    cases: Callable[[], Iterable[tuple[Any, ...]]]
    # From a nudge to nearly the answer.
    hints: Sequence[str] = ()
    mistakes: Sequence[Mistake] = ()
    # observe(answer, *arguments) gives what is compared: use it to drain a generator, to write the
    # input to a file first, or to sum up a result that has many right forms.
    observe: Function = call
    # same(got, expected). The default looks inside containers and forgives rounding.
    same: Callable[[Any, Any], bool] = equal
    # Says what is compared, if `observe` makes that something other than the returned value.
    compared: str = ""
    # reference(*arguments) gives the expected value, if an outside judge is to and not `solution`.
    reference: Function | None = None
    # A call that takes more processor time than this is stopped, with the remark `too_slow`.
    # On a tiny input it is stopped after three seconds at most.
    seconds: float = 10
    too_slow: str = "Look for a loop that never ends, or for work that is done over and over."


SIGNS = {"passed": "✓", "failed": "✗", "blank": "○"}


WORDS = {"passed": "Passed", "failed": "Not right yet", "blank": "Not done yet"}


@dataclass(frozen=True)
class Verdict:
    """`rows` and `difference` quote the student's values. The rest is our prose."""

    status: Literal["passed", "failed", "blank"]
    name: str
    summary: str
    rows: Sequence[tuple[str, str]] = ()
    difference: str = ""
    remark: str = ""

    @property
    def message(self) -> str:
        return "\n".join(
            [
                f"{SIGNS[self.status]} {self.name}: {self.summary}",
                *(f"    {label:<9} {value}" for label, value in self.rows),
                *(f"  {note}" for note in (self.difference, self.remark) if note),
            ]
        )


class TooSlow(BaseException):
    """Not an `Exception`, so that a student's own `except` lets it through."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Limit processor time, where the system can. On Windows the student interrupts the kernel."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def start() -> None:
        # It repeats, since Python discards an exception that lands in a finalizer or a GC callback.
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.1)

    def stop(_: int, frame: FrameType | None) -> None:
        if _imports(frame) > imports_outside:
            start()  # a large library takes seconds to import, and breaks if it is stopped halfway
        elif frame is None or frame.f_globals.get("__name__") not in (__name__, "contextlib"):
            # but not while we clear the timer
            raise TooSlow(f"still running after {seconds:g} seconds")

    imports_outside = _imports(inspect.currentframe())
    before = signal.signal(signal.SIGVTALRM, stop)
    start()
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _imports(frame: FrameType | None) -> int:
    """Count the imports that are under way."""
    return sum(step.f_code.co_name == "_load_unlocked" for step, _ in traceback.walk_stack(frame))


# Running an answer on an exercise's inputs, to a verdict. Nothing here displays anything.
#
# The judge never holds the answer. It has `ask`, and `ask(function, *arguments)` gives the
# `Outcome` of `function(answer, *arguments)`, from wherever the answer is: here, or in the
# grader's sandbox.


_IDLE = {"RESUME", "NOP", "LOAD_CONST", "RETURN_CONST", "RETURN_VALUE", "COPY_FREE_VARS"}
_COPIED = {"builtins", "collections", "numpy", "pandas", "random"}
_SMALL_SECONDS = 3  # for a small input, whatever an exercise allows for its large ones
_ENDLESS = "This is the simplest input, so look for a loop that never ends."
_OR_ENDLESS = " Or does a loop never end?"


@dataclass(frozen=True)
class _Case:
    """One input, with what is worked out once for every answer that is tried on it."""

    arguments: tuple[Any, ...]
    expected: Any
    small: bool


class Outcome(NamedTuple):
    """What came of running some code. All but the value is text, so that it can be sent."""

    value: Any = None
    error: str = ""  # the name of the exception's class
    message: str = ""
    line: str = ""  # the student's own line that led to the error
    printed: str = ""


Ask = Callable[..., Outcome]
_BLANK = Outcome(error="NotImplementedError")


def judge(exercise: Exercise, answer: Any) -> Verdict:
    """Judge an answer that is in this process."""
    return judge_by(exercise, _asking(answer))


def _asking(answer: Any) -> Ask:
    return lambda function, *arguments: function(answer, *arguments)


def judge_by(exercise: Exercise, ask: Ask) -> Verdict:
    """Try an answer on each input in turn, and stop at the first that it gets wrong."""
    name = exercise.name
    blank = Verdict("blank", name, f'not done yet. For a nudge, run swl.hint("{name}").')
    if (look := ask(_look_at)).error == _BLANK.error:
        return blank
    if look.value:
        remedy = f'Leave out the call: swl.check("{name}", {exercise.solution.__name__})'
        summary = "the check needs your function itself, and not its result."
        return Verdict("failed", name, summary, [("you gave", look.message)], remark=remedy)
    tried: list[tuple[_Case, Outcome]] = []
    for arguments in exercise.cases():
        case = _Case(arguments, expected_for(exercise, arguments), _is_small(exercise, arguments))
        outcome = _run(exercise, ask, case)
        if outcome.error == _BLANK.error:
            return blank
        tried.append((case, outcome))
        if not _is_right(exercise, outcome, case.expected):
            return _report(exercise, ask, tried)
    return Verdict("passed", name, f"correct on all {len(tried)} inputs.")


def _look_at(answer: Any) -> Outcome:
    """The value is true if the answer is no function at all."""
    return _BLANK if is_blank(answer) else Outcome(not callable(answer), message=brief(answer))


def expected_for(exercise: Exercise, arguments: tuple[Any, ...]) -> Any:
    """Return what an answer's result is compared with."""
    reference = exercise.reference or partial(exercise.observe, exercise.solution)
    return reference(*map(_fresh, arguments))


def is_blank(answer: Any) -> bool:
    """Say whether a function, or every method of a class, is only a docstring and `...`."""
    if inspect.isclass(answer):
        methods = [member for member in vars(answer).values() if inspect.isfunction(member)]
        return bool(methods) and all(map(is_blank, methods))
    if inspect.isfunction(answer):
        steps = list(dis.get_instructions(answer))
        constants = [step.argval for step in steps if step.opname.endswith("_CONST")]
        return all(step.opname in _IDLE for step in steps) and set(constants) <= {None, ...}
    return answer is None or answer is ...


def _fresh(argument: Any) -> Any:
    """Copy data, so that an answer that changes its input cannot change the check."""
    if type(argument).__module__.partition(".")[0] in _COPIED:
        with suppress(TypeError):  # a generator cannot be copied
            return copy.deepcopy(argument)
    return argument


def _is_small(exercise: Exercise, arguments: tuple[Any, ...]) -> bool:
    """Say whether an input is short, and the solution needs a thousandth of the short limit."""
    if len(repr(arguments)) > 1000:
        return False
    start = time.thread_time()
    with redirect_stdout(io.StringIO()):
        exercise.observe(exercise.solution, *map(_fresh, arguments))
    return time.thread_time() - start < _SMALL_SECONDS / 1000


def observed(answer: Any, observe: Function, arguments: tuple[Any, ...], seconds: float) -> Outcome:
    """Call an answer within a limit of time, and catch what it raises and prints."""
    printed, copies = io.StringIO(), list(map(_fresh, arguments))
    try:
        with redirect_stdout(printed), time_limit(seconds):
            outcome = Outcome(observe(answer, *copies))
    except NotImplementedError:
        return _BLANK
    except (Exception, SystemExit, TooSlow) as error:
        outcome = Outcome(None, type(error).__name__, str(error)[:300], _own_line(error, answer))
    last = "\n".join(line[:200] for line in printed.getvalue().rstrip().split("\n")[-9:])
    return _BLANK if outcome.value is ... else outcome._replace(printed=last)


def _converted(answer: Function, *given: Any, kind: type) -> Outcome:
    """Observe an answer with its result put into a `kind`. The message names its own kind."""
    own = ""

    def converted(*given: Any, **named: Any) -> Any:
        nonlocal own
        result = answer(*given, **named)
        own = type(result).__name__
        return result if isinstance(result, kind | str) else kind(result)

    return observed(converted, *given)._replace(message=own)


def _run(exercise: Exercise, ask: Ask, case: _Case, function: Ask = observed) -> Outcome:
    seconds = min(exercise.seconds, _SMALL_SECONDS) if case.small else exercise.seconds
    return ask(function, exercise.observe, case.arguments, seconds)


def _holds(test: Function, got: Any, expected: Any) -> bool:
    """Apply a test that was written for results of the right shape. Another shape fails it."""
    try:
        return bool(test(got, expected))
    except Exception:
        return False


def _is_right(exercise: Exercise, outcome: Outcome, expected: Any) -> bool:
    return not outcome.error and _holds(exercise.same, outcome.value, expected)


def _alike(exercise: Exercise, one: Outcome, other: Outcome) -> bool:
    if one.error or other.error:
        return one.error == other.error
    return _holds(equal, one.value, other.value) or _holds(exercise.same, one.value, other.value)


def _wrong_type(exercise: Exercise, ask: Ask, case: _Case) -> str:
    """Say so if the answer would be right with its result in the solution's kind of container."""
    kinds: list[type] = []

    def solution(*given: Any, **named: Any) -> Any:
        result = exercise.solution(*given, **named)
        kinds.append(dict if isinstance(result, dict) else type(result))
        return result

    _run(exercise, _asking(solution), case)
    if not kinds or kinds[0] not in (dict, list, set, tuple):
        return ""
    outcome = _run(exercise, ask, case, partial(_converted, kind=kinds[0]))
    if not _is_right(exercise, outcome, case.expected):
        return ""
    wanted, given = kinds[0].__name__, outcome.message
    return (
        f"Here only the type is wrong: your result is a `{given}`, and the exercise asks for a "
        f"`{wanted}`. Put it through `{wanted}(...)`."
    )


def _remark(exercise: Exercise, ask: Ask, tried: list[tuple[_Case, Outcome]]) -> str:
    case, last = tried[-1]
    is_first = len(tried) == 1
    if last.error == "TooSlow":
        if is_first:
            return _ENDLESS
        if case.small and "never ends" not in exercise.too_slow:
            return exercise.too_slow + _OR_ENDLESS
        return exercise.too_slow
    wrong_type = _wrong_type(exercise, ask, case) if case.small or is_first else ""
    for mistake in exercise.mistakes:
        if wrong_type and _wrong_type(exercise, _asking(mistake.answer), case) != wrong_type:
            continue
        if mistake.when:
            if not last.error and _holds(mistake.when, last.value, case.expected):
                return mistake.remark
        elif all(  # the small inputs come first, and rule out most mistakes
            _alike(exercise, outcome, _run(exercise, _asking(mistake.answer), given))
            for given, outcome in tried
        ):
            return mistake.remark
    if wrong_type:
        return wrong_type
    if last.error in ("NameError", "UnboundLocalError"):
        return "If a cell above defines or imports that name, run that cell first."
    if "NoneType" in last.message:
        return "Something was None. Is a `return` missing, or an earlier exercise still blank?"
    if not last.error and last.value is None:
        return "Your function returned None. Does it end with `return`?"
    return ""


def _own_line(error: BaseException, answer: Any) -> str:
    """Return the last line on the way to an error that is in the answer's file, or its cell."""
    members = vars(answer).values() if inspect.isclass(answer) else [answer]
    own = {member.__code__.co_filename for member in members if hasattr(member, "__code__")}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in own]
    return f"line {frames[-1].lineno}: {frames[-1].line}" if frames and frames[-1].line else ""


def _report(exercise: Exercise, ask: Ask, tried: list[tuple[_Case, Outcome]]) -> Verdict:
    case, outcome = tried[-1]
    names = list(inspect.signature(exercise.reference or exercise.solution).parameters)
    shown = [brief(argument) for argument in case.arguments]
    if len(names) >= len(shown):
        shown = [f"{name} = {value}" for name, value in zip(names, shown, strict=False)]
    rows = [("" if index else "input", value) for index, value in enumerate(shown)]
    if exercise.compared:
        rows.append(("compared", exercise.compared))
    if outcome.printed.strip():
        lines = outcome.printed.split("\n")
        label = "printed" if len(lines) <= 8 else "printed…"
        rows += [("" if index else label, line) for index, line in enumerate(lines[-8:])]
    if outcome.error in ("TooSlow", "Ended"):  # the second is a sandbox's
        rows.append(("stopped", outcome.message))
    elif outcome.error:
        rows.append(("raised", f"{outcome.error}: {outcome.message}"))
    else:
        rows.append(("you gave", brief(outcome.value)))
    if outcome.line:
        rows.append(("at", outcome.line))
    rows.append(("expected", brief(case.expected)))
    right = len(tried) - 1
    progress = f" Right on {right} input{'s' * (right > 1)}, but not on this one:" if right else ""
    nudge = f'For a nudge, run swl.hint("{exercise.name}").'
    return Verdict(
        "failed",
        exercise.name,
        f"not right yet.{progress}",
        rows,
        "" if outcome.error else difference(outcome.value, case.expected),
        _remark(exercise, ask, tried) or nudge,
    )
