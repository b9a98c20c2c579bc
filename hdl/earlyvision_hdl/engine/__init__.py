"""What every engine has: its ports, registers and memory channels, and the sequencer that drives it."""
