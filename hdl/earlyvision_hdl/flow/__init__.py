"""The flow engine: pyramid, warp, derivatives, lattice stages and median."""
