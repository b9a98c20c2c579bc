"""The golden model of the surface engine, and seeded jobs for it."""
