"""The golden model of the plate engine, and seeded jobs for it."""
