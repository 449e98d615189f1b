"""Other passes over a graph: the backward pass in full, on new inputs, and on symbols."""
