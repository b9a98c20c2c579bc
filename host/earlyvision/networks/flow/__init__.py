"""Optical flow and motion boundaries: section 3 of the memo."""
