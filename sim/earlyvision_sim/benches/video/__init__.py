"""Benches for the exported video cores."""
