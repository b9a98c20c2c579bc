"""The thin plate, and the memo's own membrane, which both run on the plate engine."""
