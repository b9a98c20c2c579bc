"""Poggio and Hurlbert's learned operators, and the Hopfield networks of the memo's appendix."""
