"""Wrong answers made by machine: each is a solution with one small change.

`python tests/mutants.py 04` says how the checks of lab 04 meet each of them.
"""

import ast
import copy
import dataclasses
import sys
import time
import tomllib
from functools import partial
from itertools import count, product
from operator import call
from pathlib import Path

import subwordlab as swl
from subwordlab.course.content import by_lab
from subwordlab.course.judge import asking, judge, observed
from support import printed

OPERATORS = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any", "sorted": "list"}
NORMAL_FORMS = ("NFC", "NFD", "NFKC", "NFKD")
CLEANING = {"casefold", "lower", "lstrip", "removeprefix", "replace", "rstrip", "strip"}
SOLUTIONS = {exercise.solution.__name__ for lab in by_lab().values() for exercise in lab}


def changed(node, **fields):
    return ast.copy_location(type(node)(**dict(ast.iter_fields(node)) | fields), node)


def off_by_one(node):
    if node is None or isinstance(node, ast.Constant | ast.Starred):
        return []  # a number is changed in its own turn
    if isinstance(node, ast.BinOp) and isinstance(node.right, ast.Constant):
        return []
    return [ast.BinOp(node, op, ast.Constant(1)) for op in (ast.Add(), ast.Sub())]


def variations(node):
    """Yield what may stand in a node's place."""
    if isinstance(node, ast.Compare):
        for i, op in enumerate(node.ops):
            for other in OPERATORS[type(op)]:
                yield changed(node, ops=[*node.ops[:i], other(), *node.ops[i + 1 :]])
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        yield from (changed(node, op=other()) for other in OPERATORS.get(type(node.op), []))
    if isinstance(node, ast.BoolOp):
        for dropped in node.values:
            rest = [value for value in node.values if value is not dropped]
            yield changed(node, values=rest) if rest[1:] else rest[0]
    if isinstance(node, ast.AugAssign):
        yield ast.Assign([node.target], node.value, lineno=0)
    if isinstance(node, ast.UnaryOp):
        yield node.operand
    if isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from (ast.Constant(node.value + step) for step in (1, -1))
    if isinstance(node, ast.If | ast.IfExp):
        yield from (changed(node, test=ast.Constant(value)) for value in (True, False))
    if isinstance(node, ast.comprehension) and node.ifs:
        yield changed(node, ifs=[])
    if isinstance(node, ast.For | ast.comprehension) and "range(" not in ast.unparse(node.iter):
        for part in ("1:", ":-1"):
            shorter = ast.parse(f"[*({ast.unparse(node.iter)})][{part}]", mode="eval")
            yield changed(node, iter=shorter.body)
    if isinstance(node, ast.Constant) and node.value in NORMAL_FORMS:
        yield from (ast.Constant(form) for form in NORMAL_FORMS if form != node.value)
    if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in CLEANING:
        yield node.func.value
    if isinstance(node, ast.Slice):
        yield from (changed(node, lower=bound) for bound in off_by_one(node.lower))
        yield from (changed(node, upper=bound) for bound in off_by_one(node.upper))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        if node.func.id in OPPOSITES:
            keywords = [] if node.func.id == "sorted" else node.keywords
            yield changed(node, func=ast.Name(OPPOSITES[node.func.id]), keywords=keywords)
        for i, bound in enumerate(node.args[:2] if node.func.id == "range" else []):
            for other in off_by_one(bound):
                yield changed(node, args=[*node.args[:i], other, *node.args[i + 1 :]])
    is_step = isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant)
    if is_step or isinstance(node, ast.Break | ast.Continue):
        yield ast.Pass()


def places(node):
    """Yield each node under this one, with a function that puts another in its place."""
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns"):
            continue
        holder, keys = (
            (value, range(len(value))) if isinstance(value, list) else (vars(node), [field])
        )
        for key in keys:
            if isinstance(holder[key], ast.AST):
                yield holder[key], lambda new, holder=holder, key=key: holder.__setitem__(key, new)
                yield from places(holder[key])


def mutants_of(exercise):
    """Return `{the changed line: the whole source}`. Other exercises' solutions are spared."""
    tree = ast.parse(printed(swl.solution, exercise.name))
    lines, found = ast.unparse(tree).split("\n"), {}
    for statement in tree.body:
        if getattr(statement, "name", None) in SOLUTIONS - {exercise.solution.__name__}:
            continue
        for node, put in list(places(statement)):
            for variation in variations(node):
                put(variation)
                source = ast.unparse(tree)
                put(node)
                pairs = zip(lines, source.split("\n"), strict=False)
                old, new = next(((a.strip(), b.strip()) for a, b in pairs if a != b), ("", ""))
                if old and source not in found.values():
                    name = f"{old} → {new}" if new in ("pass", "if True:", "if False:") else new
                    names = (f"{name} ({n})" if n > 1 else name for n in count(1))
                    found[next(name for name in names if name not in found)] = source
    return found


class Trial:
    """Judges changed solutions. It stops a loop by its count of turns, and not by the clock."""

    def __init__(self, exercise):
        self.exercise, self.cases = exercise, list(exercise.cases())
        reference = exercise.reference or partial(exercise.observe, exercise.solution)
        self.expected = [observed(reference, call, arguments, 0).value for arguments in self.cases]
        self.turns, self.limits, self.at = [], [float("inf")] * len(self.cases), 0
        assert self.passes(printed(swl.solution, exercise.name))
        self.limits = [5 * turns + 20_000 for turns in self.turns]

    def _turn(self):
        self.turns[-1] += 1
        if self.turns[-1] > self.limits[self.at]:
            raise TimeoutError("an endless loop")

    def _cases(self):
        self.turns = []
        for at, arguments in enumerate(self.cases):
            self.at = at
            self.turns.append(0)
            yield arguments

    def _answer(self, source):
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.While | ast.For):
                node.body.insert(0, ast.parse("_turn()").body[0])
        namespace = {"_turn": self._turn}
        self.turns, self.at = [0], 0
        try:
            exec(ast.unparse(tree), namespace)
        except Exception:
            return lambda *_: 1 / 0
        return namespace[self.exercise.solution.__name__]

    def passes(self, source):
        """Decide as the judge does, without its search for a remark, which takes longer."""
        answer, exercise = self._answer(source), self.exercise
        for arguments, expected in zip(self._cases(), self.expected, strict=True):
            outcome = observed(answer, exercise.observe, arguments, exercise.seconds)
            try:
                if outcome.error or not exercise.same(outcome.value, copy.copy(expected)):
                    return False
            except Exception:  # a result of another shape
                return False
        return True

    def verdict(self, source):
        exercise = dataclasses.replace(
            self.exercise, cases=self._cases, reference=lambda *_: copy.copy(self.expected[self.at])
        )
        return judge(exercise, asking(self._answer(source)))


def harmless(lab):
    """Return `{exercise: {changed line: why it changes no behaviour}}` for a lab."""

    path = Path(__file__).with_name("course") / "harmless_mutants" / f"lab{lab}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


if __name__ == "__main__":
    for lab, wanted in product(sys.argv[1:2], sys.argv[2:] or [None]):
        for exercise in (item for item in by_lab()[lab] if wanted in (None, item.name)):
            trial, known = Trial(exercise), harmless(lab).get(exercise.name, {})
            print(f"\n{exercise.name}")
            for name, source in mutants_of(exercise).items():
                start = time.process_time()
                verdict = trial.verdict(source)
                if verdict.status == "passed":
                    fate = "harmless" if name in known else "PASSES"
                else:
                    fate = "no remark" if "For a nudge" in verdict.message else "remark"
                seconds = time.process_time() - start
                print(f"  {fate:9} input {trial.at + 1:2} {seconds:4.1f} s  {name}")
