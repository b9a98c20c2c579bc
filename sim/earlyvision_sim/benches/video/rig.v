// A core that starts by itself at address 0, between cameras, a sink that never stalls, and a memory that
// answers LATENCY clocks after each request. A frame comes, with no pause, as the engine turns to the one before.
//
// `core.vh` names the core and its streams. Input n is read from `input_n.hex`. Each output pixel is printed,
// and so are the clocks on which frames begin and end.
`timescale 1ns / 1ps
`include "core.vh"

module camera #(parameter FILE = "") (
    input clk, resetn, input [31:0] allowed, input tready, output [23:0] tdata, output tvalid, tuser, tlast
);
    reg [23:0] pixels[0:`FRAMES * `PIXELS - 1];
    integer next = 0;
    initial $readmemh(FILE, pixels);
    assign tvalid = resetn && next < `FRAMES * `PIXELS && next < allowed * `PIXELS;
    assign {tdata, tuser, tlast} = {pixels[next], next % `PIXELS == 0, (next + 1) % `WIDTH == 0};
    always @(posedge clk) if (tvalid && tready) next <= next + 1;
endmodule

module rig;
    localparam LATENCY = 20;

    reg clk = 0;
    always #5 clk = !clk;
    integer now = 0;
    always @(posedge clk) now <= now + 1;
    wire resetn = now >= 2;

    integer pixels_out = 0;
    wire [31:0] allowed = `LEAD + (pixels_out + `PIXELS - 1) / `PIXELS;
    wire [23:0] in_data[0:1];
    wire [1:0] in_valid, in_ready, in_user, in_last;
    camera #("input_0.hex") first (
        clk, resetn, allowed, in_ready[0], in_data[0], in_valid[0], in_user[0], in_last[0]
    );
    camera #(`SECOND_FILE) second (
        clk, resetn, allowed, in_ready[1], in_data[1], in_valid[1], in_user[1], in_last[1]
    );

    reg [31:0] memory[0:`MEMORY_BYTES / 4 - 1];
    wire [31:0] awaddr, araddr, wdata;
    wire [7:0] awlen, arlen;
    wire [3:0] wstrb;
    wire awvalid, wvalid, wlast, arvalid, rready;

    // One write at a time.
    reg addressed = 0;
    integer written, responds = -1, lane;
    always @(posedge clk) begin
        if (awvalid && !addressed) {addressed, written} <= {1'b1, awaddr >> 2};
        if (wvalid && addressed) begin
            for (lane = 0; lane < 4; lane = lane + 1)
                if (wstrb[lane]) memory[written][8 * lane +: 8] <= wdata[8 * lane +: 8];
            written <= written + 1;
            if (wlast) {addressed, responds} <= {1'b0, now + LATENCY};
        end
    end

    // Reads queue.
    integer address[0:7], length[0:7], due[0:7], beat = 0;
    reg [2:0] head = 0, tail = 0;
    wire rvalid = head != tail && now >= due[head], rlast = beat == length[head];
    always @(posedge clk) begin
        if (arvalid) begin
            {address[tail], length[tail], due[tail]} <= {araddr >> 2, 24'b0, arlen, now + LATENCY};
            tail <= tail + 1;
        end
        if (rvalid && rready) begin
            beat <= rlast ? 0 : beat + 1;
            head <= head + rlast;
        end
    end

    wire [`OUTPUT_BITS - 1:0] out_data;
    wire out_valid, error;
    always @(posedge clk) begin
        if (out_valid) begin
            $display("pixel %0d", out_data);
            pixels_out <= pixels_out + 1;
            if (pixels_out % `PIXELS == 0) $display("result %0d", now);
        end
        if (in_valid[0] && in_ready[0] && (first.next + 1) % `PIXELS == 0) $display("taken %0d", now);
        if (pixels_out == `RESULTS * `PIXELS || error || now == `MAX_CLOCKS) $finish;
    end

    `CORE core (
        .aclk(clk), .aresetn(resetn), .error(error), `STREAMS,
        .s_axi_awaddr(18'b0), .s_axi_awvalid(1'b0), .s_axi_wdata(0), .s_axi_wstrb(4'b0), .s_axi_wvalid(1'b0),
        .s_axi_bready(1'b0), .s_axi_araddr(18'b0), .s_axi_arvalid(1'b0), .s_axi_rready(1'b0),
        .m_axi_awaddr(awaddr), .m_axi_awlen(awlen), .m_axi_awvalid(awvalid), .m_axi_awready(!addressed),
        .m_axi_wdata(wdata), .m_axi_wstrb(wstrb), .m_axi_wlast(wlast), .m_axi_wvalid(wvalid),
        .m_axi_wready(addressed), .m_axi_bid(1'b0), .m_axi_bresp(2'b0), .m_axi_bvalid(now == responds),
        .m_axi_araddr(araddr), .m_axi_arlen(arlen), .m_axi_arvalid(arvalid), .m_axi_arready(1'b1),
        .m_axi_rid(1'b0), .m_axi_rdata(memory[address[head] + beat]), .m_axi_rresp(2'b0), .m_axi_rlast(rlast),
        .m_axi_rvalid(rvalid), .m_axi_rready(rready)
    );
endmodule
