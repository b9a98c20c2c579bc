"""The host side of each network, in a package of its name."""
