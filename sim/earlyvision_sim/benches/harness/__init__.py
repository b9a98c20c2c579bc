"""What the benches share: the launcher, drivers, a memory, and benches for any block or engine."""
