"""Benches for the link, from the UART alone up to a whole design."""
