"""The expressions that an engine is tried on, from the smallest up.

Each stage asks one new thing of every operation, so a first failure points at its own cause. An
operation that has failed is not tried again, nor is anything that is made from it.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise, product
from typing import Any

from autograd.checking.engines import causes
from autograd.checking.engines.causes import KNOWN, Cause, finding
from autograd.checking.engines.expressions import Operation, Term, watching
from autograd.checking.engines.runs import Engine, Run, close, grad_of, raises
from autograd.errors import DomainError
from autograd.op import UNDEFINED

Point = Sequence[float]
_POINTS: dict[int, list[Point]] = {
    1: [(x,) for x in (0.7, -1.3, 2.5, -4.0, 8.0, 0.05, 1.0, 0.0, 2, -3)],
    2: [
        *[(3.0, 2.0), (0.7, -1.3), (-1.5, 3.0), (-0.4, -2.0), (2.5, -1.0), (4.0, 0.5)],
        *[(1.5, 1.0), (40.0, 3.0), (0.0, 2.0), (1.5, 0.0), (5, 2)],
    ],
}
_REFUSALS = (TypeError, AttributeError, AssertionError)
_REPEATS = 12  # an engine that keeps operands in a set may go wrong in one order only
_DEPTH = 2000


@dataclass(eq=False)
class Form:
    """An operation on values alone, or with a plain number as operand number `plain`."""

    op: Operation
    plain: int | None
    points: list[Point]
    parts: set[str] = field(default_factory=set)  # other methods that it calls, or reflects

    @property
    def places(self) -> list[int]:
        return [i for i in range(self.op.arity) if i != self.plain]

    def operands(self, point: Point) -> list[Term | float]:
        whole = [int(x) if x == int(x) else x for x in point]
        return [whole[i] if i == self.plain else Term(x) for i, x in enumerate(point)]

    def at(self, point: Point) -> Term:
        return self.op(*self.operands(point))

    @property
    def exponent(self) -> bool:
        """Whether a value is the exponent, which few engines allow."""
        return "pow" in self.op.method and self.plain != 1

    def turns_down(self, run: Run) -> bool:
        """Whether the run failed only for a kind of operand that the class does not support."""
        error = run.parting.error
        if run.parting.what != "forward":
            return False
        if self.exponent or "=" in self.op.notation or isinstance(error, NotImplementedError):
            return True
        if self.op.arity == 1:  # we know the domain only of an operation that we have
            return not self.op.ours and isinstance(error, UNDEFINED)
        return ".data is" in run.parting.event or isinstance(error, _REFUSALS)


class Trials:
    """Runs the stages. `points` are more operands to try, by method."""

    def __init__(
        self, engine: Engine, operations: dict[str, Operation], points: dict[str, list[Point]]
    ) -> None:
        self.engine, self.operations = engine, operations
        self.forms = [
            Form(op, plain, _POINTS[op.arity] + points.get(op.method, []))
            for op in operations.values()
            for plain in ([None] if op.arity == 1 else [0] if op.reflected else [None, 1])
        ]
        self.refused: list[str] = []
        self.notes: list[str] = []
        self.count = 0
        self._blamed: dict[Cause, tuple[Run, list[str]]] = {}
        self._faulty: set[str] = set()
        self._find_parts()
        self._first_runs = {form: self._accepted(form) for form in self.forms}
        for stage, turn in self._stages():
            self._turn = turn
            # + and * join the other operations up, so long as they passed every earlier stage.
            sound = [form.op for form in self._sound(self.forms) if form.plain is None]
            self._helpers = [op for op in sound if op.method in ("__add__", "__mul__")]
            stage()
            if any(not methods for _, methods in self._blamed.values()):
                break  # the pass itself is wrong, so every later stage would fail as well
        self.findings = [
            finding(run, cause, methods, *run.root.written())
            for cause, (run, methods) in self._blamed.items()
        ]

    def _stages(self) -> Iterator[tuple[Callable[[], None], list[Form]]]:
        """The basic operations and the pass first, and then what is made from them."""
        alone, joined = (
            [self._values, self._rules],
            [self._links, self._two_calls, self._chain_rule],
        )
        joined += [self._sharing, self._same_operand]
        with_pass = [*alone, self._fresh_graphs, self._equal_numbers, *joined, self._shapes]
        for size in sorted({len(form.parts) for form in self.forms}):
            forms = [form for form in self.forms if len(form.parts) == size]
            yield from ((stage, forms) for stage in (alone + joined if size else with_pass))
        yield from ((stage, self.forms) for stage in (self._mixtures, self._depth, self._again))

    @property
    def dependants(self) -> list[str]:
        """The methods that were passed over because they are made from a faulty one."""
        made = [form.op.method for form in self.forms if form.parts & self._faulty]
        return [method for method in dict.fromkeys(made) if method not in self._faulty]

    def _find_parts(self) -> None:
        kind = type(self.engine(1.0))
        first_names = {getattr(kind, name): name for name in reversed(self.operations)}
        aliases = {name: first_names[getattr(kind, name)] for name in self.operations}
        called: list[str] = []
        with watching(kind, self.operations, lambda op, *_: called.append(op.method)):
            for form in self.forms:
                called[:] = [aliases[form.op.method]]  # as after __radd__ = __add__
                xs: list[Any] = form.operands(form.points[0])
                with suppress(Exception):
                    form.op.theirs(*[self.engine(x.number) if type(x) is Term else x for x in xs])
                if form.op.reflected:  # it is likely to share a helper with the plain operator
                    called.append(form.op.method.replace("__r", "__"))
                form.parts = set(called) - {form.op.method}

    def _accepted(self, form: Form) -> list[Run]:
        """Keep the points that the form does not turn down, and return their runs, or else all."""
        points = [point for point in form.points if not form.exponent or point[0] > 0]
        runs = {run: point for point in points for run in self._run([form.at(point)])}
        kept = [run for run in runs if not form.turns_down(run)]
        if kept and form.op.ours and not form.exponent:
            self.refused += [run.root.written()[0] for run in runs if run not in kept][:1]
        form.points = [runs[run] for run in kept]
        return kept or list(runs)

    def _is_sound(self, form: Form) -> bool:
        return self._faulty.isdisjoint({form.op.method, *form.parts})

    def _sound(self, forms: list[Form]) -> Iterator[Form]:
        return (form for form in forms if form.points and self._is_sound(form))

    def _run(self, roots: Iterable[Term]) -> list[Run]:
        runs = []
        for root in roots:
            with suppress(DomainError):
                runs.append(Run(self.engine, root))
        self.count += len(runs)
        return runs

    def _failures(self, roots: Iterable[Term]) -> list[Run]:
        return [run for run in self._run(roots) if run.failed]

    def _blame(self, run: Run, cause: Cause, form: Form | None = None) -> None:
        """Operations that fail for the same reason share one finding."""
        cause = causes.of_event(run) or cause
        methods = self._blamed.setdefault(cause, (run, []))[1]
        if form:
            self._faulty.add(form.op.method)
            methods += [form.op.method] * (cause not in KNOWN.values() or "{}" in cause.text)

    def _each(
        self,
        build: Callable[[Form], Iterable[Term]],
        explain: Callable[[list[Run]], Cause],
        smaller: Callable[[Form], Iterable[Term]] = lambda _: (),
    ) -> None:
        """Blame each operation that fails, and show it on a `smaller` expression if that does."""
        for form in self._sound(self._turn):
            if failed := self._failures(build(form)):
                cause = causes.of_event(failed[0]) or explain([run for run in failed if run.yours])
                self._blame((self._failures(smaller(form)) or failed)[0], cause, form)

    def _values(self) -> None:
        """Each operation's result. To turn down one kind of operand is a note, not a failure."""
        working = [form for form in self.forms if form.points]
        takes_numbers = any(form.plain == 1 for form in working)
        for form in filter(self._is_sound, self._turn):
            op, runs = form.op, self._first_runs[form]
            failed = [run for run in runs if not run.yours and run.parting.what != "backward"]
            if not failed:
                continue
            works_otherwise = any(other.op is op and other is not form for other in working)
            optional = "=" in op.notation or (op.reflected and not takes_numbers)
            optional |= isinstance(failed[0].parting.error, NotImplementedError)
            if form.points or not (works_otherwise or optional):
                only_numbers = form.plain == 1 and works_otherwise
                self._blame(failed[0], causes.of_value(runs, only_numbers), form)
            else:
                letters = ["2" if i == form.plain else x for i, x in enumerate("ab")]
                self.refused.append(op.notation.format(*letters))

    def _rules(self) -> None:
        """Each operation's derivative, with nothing before or after it."""
        runs = {form: self._run(map(form.at, form.points * 2)) for form in self._sound(self._turn)}
        basic = [run for form in runs if not form.parts for run in runs[form]]
        if cause := causes.of_every_rule(basic):
            return self._blame(next(run for run in basic if run.failed), cause)
        for form in self._sound(self._turn):
            if failed := next((run for run in runs[form] if run.failed), None):
                if len(self._failures([failed.root] * 40)) < 40:
                    return self._blame(failed, KNOWN["set"])
                self._blame(failed, causes.of_event(failed) or causes.of_rule(runs[form]), form)

    def _fresh_graphs(self) -> None:
        """Two steps of a training loop: the second graph must not hear from the first."""
        a, start = self.engine(3.0), self.engine(1.0).grad
        for op in self._helpers[:1]:
            op.theirs(a, self.engine(2.0)).backward()
            with suppress(AttributeError):  # its .grad may be read-only
                a.grad = start
                run = Run(lambda n: a if n == 3 else self.engine(n), op(Term(3.0), Term(5.0)))
                if run.failed:
                    self._blame(run, KNOWN["leftover" if run.parting.yours else "stuck"])

    def _equal_numbers(self) -> None:
        """Different nodes that happen to hold the same number."""
        for op in self._helpers[:1]:
            a, b, c, d, e, f = map(Term, (3.0, 2.0, 3.0, 2.0, 7.0, 11.0))
            pair = op(a, b)
            for equal, distinct in ((op(a, c), pair), (op(pair, op(c, d)), op(pair, op(e, f)))):
                failed = self._failures([equal])
                if failed and not self._failures([distinct] * _REPEATS):
                    return self._blame(failed[0], KNOWN["equality"])

    def _links(self) -> None:
        """Each operation on inner nodes: does the pass go on below it?"""

        def deeper(form: Form) -> Iterator[Term]:
            for helper, point, i in product(self._helpers[:1], form.points[:3], form.places):
                operands = form.operands(point)
                part = point[i] - 0.5 if helper.method == "__add__" else point[i] * 2
                operands[i] = helper(Term(round(part, 9)), Term(0.5))
                yield from [form.op(*operands)] * 3

        stuck, deep = {}, False
        for form in self._sound(self._turn):
            runs = self._run(deeper(form))
            deep |= any(not run.failed and all(run.ours.values()) for run in runs)
            if lost := [run for run in runs if run.parting.yours == 0]:
                stuck[form] = lost
        lost = [run for runs in stuck.values() for run in runs]
        if lost and causes.arrives_late(lost[0]):
            return self._blame(lost[0], KNOWN["order"])
        failing = {form.op for form in stuck if not form.parts}
        negative = all(run.parting.ours < 0 for run in lost)
        if negative and not failing.isdisjoint(self._helpers):
            return self._blame(lost[0], KNOWN["negative"])
        if len(self._helpers) > 1 and failing.issuperset(self._helpers):
            return self._blame(lost[0], KNOWN["stops early" if deep else "shallow"])
        for form in self._sound(list(stuck)):
            self._blame(stuck[form][0], KNOWN["unlinked"], form)

    def _two_calls(self) -> None:
        """Each operation twice in one graph, with other numbers the second time."""

        def differing(form: Form) -> Iterator[Term]:
            for add, (first, second) in product(self._helpers, pairwise(form.points[:3])):
                if add.method == "__add__" and not self._failures(
                    [add(form.at(first), form.at(first))]
                ):
                    yield add(form.at(first), form.at(second))

        self._each(differing, lambda _: KNOWN["shared state"])

    def _chain_rule(self) -> None:
        """Each operation under a gradient other than 1."""

        def scaled(form: Form) -> Iterator[Term]:
            for mul, upstream, point in product(self._helpers, (5.0, -0.25, 1e-5), form.points[:3]):
                if mul.method == "__mul__":
                    yield mul(form.at(point), Term(upstream))

        self._each(scaled, causes.of_upstream)

    def _sharing(self) -> None:
        """One leaf in two uses of the operation."""

        def twice(form: Form) -> Iterator[Term]:
            for helper, point, i in product(self._helpers[:1], form.points[:2], form.places):
                first, second = form.operands(point), form.operands(point)
                second[i] = first[i]
                yield helper(form.op(*first), form.op(*second))

        self._each(twice, causes.of_sharing, smaller=_on_itself)

    def _same_operand(self) -> None:
        self._each(_on_itself, lambda _: KNOWN["same operand"])

    def _shapes(self) -> None:
        """Diamonds. All numbers are positive, so a share too many shows as a gradient too large."""
        forms = [Form(op, None, []) for op in self._helpers]
        for op in self._helpers[-1:]:
            for run in self._failures([op(op(op(Term(3.0), Term(2.0)), Term(5.0)), Term(7.0))]):
                if close(7 * run.parting.yours, run.parting.ours):
                    return self._blame(run, KNOWN["product"])
        for root in [*_diamonds(forms[0].op, forms[-1].op), *_random(forms, 0.2)] if forms else []:
            for run in self._failures([root] * (_REPEATS if len(root.graph()) < 8 else 2)):
                if run.parting.yours == 0 and not causes.arrives_late(run):
                    return self._blame(run, KNOWN["stops early"])
                too_large = run.parting.yours > run.parting.ours
                return self._blame(run, KNOWN["repeated" if too_large else "order"])

    def _mixtures(self) -> None:
        """Whatever the stages above did not think of."""
        forms = [f for f in self._sound(self.forms) if f.op.ours and "pow" not in f.op.method]
        for run in self._failures(_random(forms, -1.5) if forms and not self._blamed else []):
            if max(map(abs, run.data.values())) < 20:
                return self._blame(run, KNOWN["unknown"])

    def _depth(self) -> None:
        for op in self._helpers[:1]:
            a = self.engine(1.5)
            try:
                reduce(op.theirs, map(self.engine, [1.0] * _DEPTH), a).backward()
                outcome = "" if close(grad_of(a), 1) else "does not reach the far end of"
            except RecursionError:
                outcome = "hits Python's recursion limit on"
            except Exception as error:
                outcome = f"{raises(error)} on"
            if outcome:
                self.notes.append(
                    f"backward() {outcome} a chain of {_DEPTH:,} operations, such as a long sum. "
                    "A loop with its own stack has no such limit"
                )

    def _again(self) -> None:
        for op in self._helpers[-1:]:
            run = Run(self.engine, op(op(a := Term(3.0), Term(2.0)), Term(5.0)))
            try:
                run.values[run.root].backward()
            except Exception as error:
                ratio, outcome = 0.0, f"raises {type(error).__name__}"
            else:
                ratio = grad_of(run.values[a]) / run.ours[a]
                outcome = f"leaves a.grad at {ratio:.4g} times its gradient"
            if not close(ratio, 2):
                self.notes.append(
                    f"a second backward() on {run.root.text(run.root.written()[1])} {outcome}. "
                    "In gradwalk leaves add up and inner nodes start afresh, which gives 2 times"
                )


def _on_itself(form: Form) -> list[Term]:
    a = Term(3.0)
    return [form.op(a, a)] if len(form.places) == 2 else []


def _diamonds(add: Operation, mul: Operation) -> list[Term]:
    u, c = mul(Term(3.0), Term(2.0)), Term(5.0)
    longer = mul(branch := mul(u, c), c)
    pairs = [(u, u), (u, branch), (branch, u), (branch, add(u, c)), (u, longer), (longer, u)]
    pairs += [(add(u, u), longer), (longer, add(u, u))]
    return [add(*pair) for pair in pairs]


def _random(forms: Sequence[Form], lowest: float) -> list[Term]:
    """Seeded graphs whose nodes share their operands, the smallest first."""
    rng, roots = random.Random(0), []
    for size in range(40):
        terms = [Term(round(rng.uniform(lowest, 1.5), 2)) for _ in range(3)]
        for form in rng.choices(forms, k=3 + size // 5):
            operands: list[Any] = [terms[-1], rng.choice(terms[-5:])][: form.op.arity]
            rng.shuffle(operands)
            if form.plain is not None:
                operands[form.plain] = form.points[0][form.plain]
            terms.append(form.op(*operands))
        roots.append(terms[-1])
    return sorted(roots, key=lambda root: len(root.graph()))
