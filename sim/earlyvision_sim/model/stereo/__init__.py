"""The golden model of the stereo engine, and seeded jobs for it."""
