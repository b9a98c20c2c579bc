"""Cases for the blocks that go up and down a pyramid."""
