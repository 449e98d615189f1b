"""Tracing a gradient to the paths that make it."""

from autograd.explaining.causes import explain

__all__ = ["explain"]
