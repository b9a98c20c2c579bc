"""The match network's verbs."""
