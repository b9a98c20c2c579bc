"""Benches and cases for the blocks of the stereo engine."""
