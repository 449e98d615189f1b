"""Checking gradients against finite differences."""

from autograd.checking.verdicts import gradcheck

__all__ = ["gradcheck"]
