"""Building blocks that know nothing of frames: numbers, pipelines, memories, counters and streams."""
