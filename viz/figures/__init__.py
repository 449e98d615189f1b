"""From Graphviz's language to SVG, PNG and PDF, for every kind of picture."""
