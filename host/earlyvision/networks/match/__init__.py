"""Which dot went where, and how deep each one lies: section 4 of the memo."""
