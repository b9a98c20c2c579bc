"""The papers' own networks, in floats. They share no code with the golden model, so each checks the other."""
