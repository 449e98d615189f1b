"""Side-by-side timings. Run `python -m benchmarks`, or name some of its modules after that."""
