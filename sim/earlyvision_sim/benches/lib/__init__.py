"""Benches for the building blocks."""
