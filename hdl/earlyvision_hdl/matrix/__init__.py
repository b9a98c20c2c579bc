"""The matrix engine: a matrix-vector product in a loop."""
