"""The surface lattice: depth samples in, a filled surface and its breaks out."""
