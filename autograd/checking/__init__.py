"""Checking gradients against finite differences, and a learner's own engine against ours."""

from autograd.checking.engines.check import check_engine
from autograd.checking.gradients import gradcheck

__all__ = ["check_engine", "gradcheck"]
