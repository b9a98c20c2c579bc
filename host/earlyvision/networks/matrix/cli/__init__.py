"""The matrix network's verbs."""
