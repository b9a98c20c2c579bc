"""The surface engine: neurons and line processors that fill and smooth depth up to its edges."""
