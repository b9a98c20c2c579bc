"""The frame store: a burst memory port, the blocks that share it, and the memories behind it."""
