"""A frame store in 16-bit SDR SDRAM: `controller` joins a `scheduler` to a `capture` search."""
