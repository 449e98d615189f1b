"""The parts of `viz.stepper`. Python lays out the picture and the frames, and writes the
arithmetic; the scripts in page/ fill in the numbers."""
