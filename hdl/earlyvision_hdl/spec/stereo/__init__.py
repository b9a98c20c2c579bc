"""The stereo network: its number formats, its jobs, and the registers and script that run one."""
