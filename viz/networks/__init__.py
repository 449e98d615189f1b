"""`viz.network`: a model as circles and weighted links."""
