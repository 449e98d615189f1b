"""What the packages share that has no calculus in it: checking input, reports and files."""
