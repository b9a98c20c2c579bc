"""The golden model, the papers' equations in floats, the virtual board and the cocotb benches."""
