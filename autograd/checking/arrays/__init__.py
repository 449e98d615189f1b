"""`gradcheck(f, inputs, gradient=g)`: backpropagation written by hand, on numbers and arrays."""
