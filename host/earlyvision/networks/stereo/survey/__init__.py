"""Measures a pair from a subsample: its noise, exposures, offset of rows, repeated patterns and range."""
