"""cocotb benches. Each module drives one block's generated Verilog on Icarus; pytest launches them."""
