"""Benches for the frame stores and their clients."""
