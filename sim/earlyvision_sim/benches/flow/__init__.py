"""Benches and cases for the blocks of the flow engine."""
