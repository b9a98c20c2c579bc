"""Learned operators and Hopfield networks: number formats, jobs, and the registers and script to run one."""
