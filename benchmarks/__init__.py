"""Side-by-side timings. Run `python -m benchmarks`, or name some: engine, training, functions."""
