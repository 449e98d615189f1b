"""The `gradwalk` command: a formula in, its backward pass and pictures out."""

import argparse
import errno
import os
import re
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import autograd
import viz
from autograd import Value, Walk
from autograd.passes.symbols import Symbol
from autograd.text import Table, number, printable
from viz.formulas.functions import FUNCTIONS
from viz.formulas.reading import given_values, read
from viz.working import forward_line

PICTURES, PAGES, SHEETS = (".svg", ".png", ".pdf", ".dot"), (".html",), (".md", ".tex")
EXAMPLE = 'gradwalk "z = w*x + b; L = (y - sigmoid(z))^2" w=0.2 x=0.05 b=0.3 y=0.7 -o graph.svg'


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status is 0, or 1 if --check finds a wrong gradient, or 2 for bad input."""
    try:
        options = _options(sys.argv[1:] if arguments is None else arguments)
        given = given_values(options.values)
        root, inputs, unused = read(options.formula, given, options.symbols)
        sections = [_derivatives(root, inputs, options)] if options.symbols else []
        if options.check or options.output or not any(isinstance(x, Symbol) for x in inputs):
            root = read(options.formula, given).root if options.symbols else root
            sections[:0] = _account(Walk(root, options.digits, options.level or "op"))
        if unused:
            sections.append(f"The result does not depend on {', '.join(unused)}.")
        report = autograd.gradcheck(root) if options.check else None
        if report is not None:
            sections.append(f"Finite differences\n{report}")
        for path in options.output:
            _save(root, path, options)
            sections.append(f"Saved {path}")
        _print(sections)
    except (ValueError, OSError) as error:
        print("gradwalk:", printable(" ".join(str(error).split())), file=sys.stderr)
        return 2
    return 0 if report is None or report.ok else 1


def _print(sections: Sequence[str]) -> None:
    try:
        print("\n\n".join(map(printable, sections)), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes on exit
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the reader has gone, as `head` does
            raise


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see gradwalk --help)")


def _options(arguments: Sequence[str]) -> argparse.Namespace:
    functions = textwrap.fill(f"functions: {' '.join(FUNCTIONS)}", subsequent_indent="  ")
    parser = _Parser(
        prog="gradwalk",
        description="Print the backward pass of a formula, step by step, and draw it.",
        epilog=f"example:\n  {EXAMPLE}\n\noperators: + - * / ^ and |x|, or LaTeX\n{functions}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("formula", help="statements separated by ; of which the last is differentiated")
    add("values", nargs="*", default=[], metavar="name=value", help="a number for each input")
    add("-o", "--output", action="append", default=[], type=_output, metavar="FILE",
        help="save a picture (.svg .png .pdf .dot), a page to step through (.html) "
        "or a worksheet (.md .tex); may be repeated")  # fmt: skip
    add("--check", action="store_true", help="compare the gradients with finite differences")
    add("--formula", action="store_true", dest="symbols",
        help="print each derivative in symbols; the inputs then need no numbers")  # fmt: skip
    add("--expand", action="store_true", help="write those in the inputs alone")
    add("--level", choices=("op", "named"), help="go by operations, or by the nodes that you named")
    add("--answers", action="store_true", help="make the worksheet an answer key")
    add("--quiz", action="store_true", help="open the page as a quiz")
    add("--digits", type=int, default=4, metavar="N", help="significant digits (default: 4)")
    # A formula may start with a minus, which argparse would take for an option.
    arguments = [re.sub(r"^-(?![oh]$|-|o\S*\.[a-z]+$)", "−", word) for word in arguments]
    options = parser.parse_intermixed_args(arguments or ["--help"])
    options.symbols |= options.expand
    for flag, suffixes in (("answers", SHEETS), ("quiz", PAGES)):
        if getattr(options, flag) and not any(_kind(path) in suffixes for path in options.output):
            parser.error(f"--{flag} needs -o with a {' or '.join(suffixes)} file")
    return options


def _kind(path: str) -> str:
    return Path(path).suffix.lower()


def _output(path: str) -> str:
    if _kind(path) not in PICTURES + PAGES + SHEETS:
        known = " ".join(PICTURES + PAGES + SHEETS)
        raise argparse.ArgumentTypeError(f"{path} must end in one of {known}")
    return path


def _account(walk: Walk) -> list[str]:
    """The forward pass, each step of the backward pass, and the inputs' gradients."""
    recording = walk.recording
    forward, gradients = ["Forward"], []
    for node in recording.nodes:
        if node.op is None:
            value = number(recording.data[node], recording.digits)
            gradient = number(recording.grad(node), recording.digits)
            gradients.append((recording.name(node), value, gradient))
        else:
            forward.append(f"     {forward_line(recording, node)}")
    backward = [f"Backward, from {recording.partial(recording.root)} = 1"]
    backward += [f"{step.index + 1:3}. " + "\n       ".join(step.lines()) for step in walk]
    table = Table.of(("input", "value", "gradient"), gradients, right=(1, 2))
    return ["\n".join(forward), "\n".join(backward), table]


def _derivatives(root: Value, inputs: list[Value], options: argparse.Namespace) -> str:
    """Each input's formula, and then the definitions that they use, once each."""
    formulas = [autograd.formula(root, x, options.expand, options.digits).lines() for x in inputs]
    definitions = {
        line.removeprefix("  where").strip(): 0 for _, *rest in formulas for line in rest
    }
    beneath = "\n  where " + "\n        ".join(definitions) if definitions else ""
    return "\n".join(lines[0] for lines in formulas) + beneath


def _save(root: Value, path: str, options: argparse.Namespace) -> None:
    look = {"digits": options.digits} | ({"level": options.level} if options.level else {})
    if _kind(path) in PAGES:
        viz.stepper(root, quiz=options.quiz, **look).save(path)
    elif _kind(path) in SHEETS:
        viz.worksheet(root, answers=options.answers, **look).save(path)
    else:
        viz.draw(root, **look).save(path)
