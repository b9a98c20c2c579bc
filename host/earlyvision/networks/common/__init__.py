"""What the networks' host code shares."""
