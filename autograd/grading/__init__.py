"""Marking gradients that were worked by hand."""

from autograd.grading.marking import grade

__all__ = ["grade"]
