"""The gateware, in Amaranth. Its `spec` subpackage is plain Python that every other package shares."""
