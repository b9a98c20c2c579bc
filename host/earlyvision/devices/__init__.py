"""The things that run a job, and what they report."""
