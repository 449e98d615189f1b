"""A derivative as a formula: in text, in LaTeX and for SymPy."""

from autograd.formulas.deriving import formula

__all__ = ["formula"]
