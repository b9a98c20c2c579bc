"""Coded writes and reads, each with a DMA of its own. `spec.coding` defines the code."""
