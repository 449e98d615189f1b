"""Models beyond the MLP, each written three times: in Values, in PyTorch and in JAX."""
