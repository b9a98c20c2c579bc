"""The match engine: which point went where, and how deep each one lies."""
