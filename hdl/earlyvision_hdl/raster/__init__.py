"""Blocks that work on a frame as it streams by in raster order. They know nothing of neurons."""
