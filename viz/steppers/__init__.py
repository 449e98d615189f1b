"""The parts of `viz.stepper`. Python works out every frame; the page only shows them."""
