"""Formulas as people type and paste them, read into graphs without running any of their text."""
