"""Fits a network's constants to examples, and keeps them in presets. It knows no network by name."""
