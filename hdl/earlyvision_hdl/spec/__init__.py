"""Formats, tables, registers and packets, defined once. Nothing here imports Amaranth."""
