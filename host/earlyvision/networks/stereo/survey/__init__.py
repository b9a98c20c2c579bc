"""Measures a pair from a subsample: its noise, its exposures, the offset of its rows and its range."""
