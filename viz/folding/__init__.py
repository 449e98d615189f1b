"""What a picture shows: which nodes share a box, and how much folding a graph needs."""
