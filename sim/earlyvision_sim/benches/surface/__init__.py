"""Benches and cases for the blocks of the surface engine."""
