// An iCEBreaker around its synthesised netlist, with the ports of board.v.
//
// The host's UART is written out here, and shares nothing with the gateware's.
module board #(
    parameter CLOCKS_PER_BIT = 8
) (
    input            clk,
    input      [7:0] rx,
    input            rx_valid,
    output           rx_ready,
    output reg [7:0] tx,
    output reg       tx_valid = 0,
    input            tx_ready,  // unheeded: the line has no flow control
    output           active
);
    localparam STOP_BIT = 9;

    wire to_fpga, from_fpga, running_n, ready_n;
    wire button_n = 1;
    assign active = ~running_n;

    top fpga (
        .clk12_0__io(clk), .button_0__io(button_n), .led_r_0__io(running_n), .led_g_0__io(ready_n),
        .uart_0__rx__io(to_fpga), .uart_0__tx__io(from_fpga)
    );

    // Bytes go to the FPGA back to back, once its green LED shows that it is out of reset.
    reg [STOP_BIT:0] frame = ~0;
    integer sent = 0;  // clocks since the start bit began
    assign to_fpga = frame[sent / CLOCKS_PER_BIT];
    wire idle = sent == (STOP_BIT + 1) * CLOCKS_PER_BIT - 1;
    assign rx_ready = idle & ~ready_n;

    always @(posedge clk)
        if (!idle) sent <= sent + 1;
        else if (rx_valid && rx_ready) begin
            frame <= {1'b1, rx, 1'b0};
            sent <= 0;
        end

    // Bits from the FPGA are read at their middles. A byte without its stop bit is lost.
    integer heard = 0;  // likewise

    always @(posedge clk) begin
        tx_valid <= 0;
        if (heard != 0 || !from_fpga) heard <= heard + 1;
        if (heard == STOP_BIT * CLOCKS_PER_BIT + CLOCKS_PER_BIT / 2) begin
            tx_valid <= from_fpga;
            heard <= 0;
        end else if (heard % CLOCKS_PER_BIT == CLOCKS_PER_BIT / 2) tx <= {from_fpga, tx[7:1]};
    end
endmodule

// Yosys has no model of the PLL. This stand-in is always locked, and is fed the clock that it should make.
module passing_pll #(
    parameter FEEDBACK_PATH = "SIMPLE", DIVR = 0, DIVF = 0, DIVQ = 0, FILTER_RANGE = 0
) (
    input  PACKAGEPIN, RESETB, BYPASS,
    output PLLOUTGLOBAL, LOCK
);
    assign PLLOUTGLOBAL = PACKAGEPIN;
    assign LOCK = RESETB & ~BYPASS;
endmodule
