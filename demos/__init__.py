"""Lessons. Run one with `python -m demos.NAME`."""
