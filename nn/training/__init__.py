"""`fit` and `predict`: data, objective, the loop and its steps."""
