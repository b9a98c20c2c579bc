"""Early vision on an FPGA, from Python."""
