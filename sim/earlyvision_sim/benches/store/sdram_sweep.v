// The generated SDRAM controller, with names that C++ can spell. It moves the first block, all in one burst.
module sweep (
    input         clk,
    input         rst,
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
    input         asking,
    input         write,
    output        accepted,
    input  [15:0] w,
    output        w_ready,
    output [15:0] r,
    output        r_valid,
    output        ready,
    output        fault,
    output        idle,
    output [31:0] calibration
);
    store store (
        .clk(clk), .rst(rst),
        .pins__command(command), .pins__bank(bank), .pins__address(address), .pins__mask(mask),
        .pins__data(data), .pins__drive(drive), .pins__samples__0(rising), .pins__samples__1(falling),
        .pins__delay_reset(delay_reset), .pins__delay_step(delay_step),
        .port__command__payload({write, 7'd127, 24'd0}), .port__command__valid(asking),
        .port__command__ready(accepted),
        .port__w__payload(w), .port__w__ready(w_ready), .port__r__payload(r), .port__r__valid(r_valid),
        .ready(ready), .fault(fault), .idle(idle), .calibration(calibration)
    );
endmodule
