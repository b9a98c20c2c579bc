"""The golden model of the matrix engine, and seeded jobs for it."""
