"""Disparity from a rectified pair: sections 5 and 6 of the memo."""
