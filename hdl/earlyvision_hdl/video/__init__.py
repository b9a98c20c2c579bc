"""An engine as a core for other designs: AXI4-Stream video, AXI4-Lite control and an AXI4 frame store."""
