// The generated system, with a power-on reset and with names that C++ can spell.
//
// The reset must not be an input: Verilator reevaluates all that hangs on an input at every half clock.
module board (
    input         clk,
`ifdef SDRAM
    output [2:0]  command,
    output [1:0]  bank,
    output [12:0] address,
    output        mask,
    output [15:0] data,
    output        drive,
    output        delay_reset,
    output        delay_step,
    input  [15:0] rising,
    input  [15:0] falling,
`endif
    input  [7:0]  rx,
    input         rx_valid,
    output        rx_ready,
    output [7:0]  tx,
    output        tx_valid,
    input         tx_ready,
    output        active
);
    reg rst = 1;
    always @(posedge clk) rst <= 0;

    wire running, memory_idle, accepting;
    assign rx_ready = accepting & ~rst;
    assign active = running | ~memory_idle;

    system system (
        .clk(clk), .rst(rst),
`ifdef SDRAM
        .pins__command(command), .pins__bank(bank), .pins__address(address), .pins__mask(mask),
        .pins__data(data), .pins__drive(drive), .pins__samples__0(rising), .pins__samples__1(falling),
        .pins__delay_reset(delay_reset), .pins__delay_step(delay_step),
`endif
        .i__payload(rx), .i__valid(rx_valid), .i__ready(accepting),
        .o__payload(tx), .o__valid(tx_valid), .o__ready(tx_ready),
        .running(running), .memory_ready(), .memory_fault(), .memory_idle(memory_idle)
    );
endmodule
