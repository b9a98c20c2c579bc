"""The self-test, and what the demos and the benchmarks of all networks share."""
