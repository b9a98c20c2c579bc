"""The golden model of the match engine, and seeded jobs for it."""
