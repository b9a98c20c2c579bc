"""The plate lattice: its number formats, its jobs, and the registers and script that run one."""
