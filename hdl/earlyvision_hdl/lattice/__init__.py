"""What image lattices share: rasters, windows, line processors, pyramids and the chain of stages."""
