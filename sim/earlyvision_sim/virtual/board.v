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
`ifdef ETHERNET
    input         ref_clk,
    input         crs_dv,
    input  [1:0]  rxd,
    output        tx_en,
    output [1:0]  txd,
    output        mdc,
    output        mdio_o,
    output        mdio_oe,
    input         mdio_i,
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

    // These bytes come hundreds of times faster than a UART's, so they pause while a request waits its turn.
    wire running, memory_idle, backlog;
    assign rx_ready = ~backlog & ~rst;
    assign active = running | ~memory_idle;

    system system (
        .clk(clk), .rst(rst),
`ifdef SDRAM
        .pins__command(command), .pins__bank(bank), .pins__address(address), .pins__mask(mask),
        .pins__data(data), .pins__drive(drive), .pins__samples__0(rising), .pins__samples__1(falling),
        .pins__delay_reset(delay_reset), .pins__delay_step(delay_step),
`endif
`ifdef ETHERNET
        .phy__rmii__ref_clk(ref_clk), .phy__rmii__crs_dv(crs_dv), .phy__rmii__rxd(rxd),
        .phy__rmii__tx_en(tx_en), .phy__rmii__txd(txd),
        .phy__mdio__mdc(mdc), .phy__mdio__o(mdio_o), .phy__mdio__oe(mdio_oe), .phy__mdio__i(mdio_i),
`endif
        .i__payload(rx), .i__valid(rx_valid & rx_ready), .i__ready(), .backlog(backlog),
        .o__payload(tx), .o__valid(tx_valid), .o__ready(tx_ready),
        .running(running), .memory_ready(), .memory_fault(), .memory_idle(memory_idle)
    );
endmodule
