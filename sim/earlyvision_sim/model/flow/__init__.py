"""The golden model of the flow engine, and seeded jobs for it."""
