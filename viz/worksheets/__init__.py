"""`viz.worksheet`: an exercise or its key, as Markdown or LaTeX."""
