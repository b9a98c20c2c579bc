// Clocks the design, and carries its bytes to and from a pseudo-terminal, until standard input closes.
//
// Arguments: the terminal's file descriptor, the clock's period, the SDRAM's read delay (both in picoseconds),
// the mask of its dead data lines, and the descriptor of the Ethernet cable, or -1 if there is no module.
#include <fcntl.h>
#include <sys/select.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "Vboard.h"
#include "phy_chip.h"
#include "sdram_chip.h"

namespace {

constexpr int CLOCKS_PER_POLL = 512;
constexpr size_t BUFFER_BYTES = 4096;

// Longer than the design can work on a packet without a sign. After this, time stops until a byte comes.
constexpr int QUIET_CLOCKS = 8192;

// The serial line, without its bit timing: up to a byte a clock each way.
class Line {
public:
    // The copy has a low number, as select() needs.
    explicit Line(int inherited) : terminal(dup(inherited)) { fcntl(terminal, F_SETFL, O_NONBLOCK); }

    // Moves what bytes can move; with `wait`, sleeps until some can, or `other` can be read.
    // False once the parent has gone.
    bool exchange(bool wait, int other) {
        fd_set readable, writable;  // on macOS, poll() does not support terminals
        FD_ZERO(&readable);
        FD_ZERO(&writable);
        FD_SET(STDIN_FILENO, &readable);
        if (other >= 0) FD_SET(other, &readable);
        if (!has_byte()) FD_SET(terminal, &readable);
        if (!unsent.empty()) FD_SET(terminal, &writable);
        timeval at_once{};
        const int count = std::max(terminal, other) + 1;
        if (select(count, &readable, &writable, nullptr, wait ? nullptr : &at_once) < 0) return true;
        if (FD_ISSET(terminal, &readable)) {
            received.resize(BUFFER_BYTES);
            received.resize(std::max<ssize_t>(0, read(terminal, received.data(), received.size())));
            next = 0;
        }
        if (FD_ISSET(terminal, &writable)) {
            const ssize_t sent = std::max<ssize_t>(0, write(terminal, unsent.data(), unsent.size()));
            unsent.erase(unsent.begin(), unsent.begin() + sent);
        }
        return !FD_ISSET(STDIN_FILENO, &readable);
    }

    bool has_byte() const { return next < received.size(); }
    uint8_t byte() const { return has_byte() ? received[next] : 0; }
    void take() { ++next; }

    bool has_room() const { return unsent.size() < BUFFER_BYTES; }
    void send(uint8_t byte) { unsent.push_back(byte); }

private:
    const int terminal;
    std::vector<uint8_t> received, unsent;
    size_t next = 0;
};

// Takes the design through half a period of its clock, in which the PHY's own clock may have an edge.
void settle(Vboard &board, bool level, [[maybe_unused]] PhyChip &phy, [[maybe_unused]] int64_t period) {
    board.clk = level;
#ifdef ETHERNET
    const PhyChip::Inputs inputs =
        phy.advance(period / 2, {board.tx_en, board.txd, board.mdc, board.mdio_o, board.mdio_oe});
    board.ref_clk = inputs.ref_clk;
    board.crs_dv = inputs.crs_dv;
    board.rxd = inputs.rxd;
    board.mdio_i = inputs.mdio;
#endif
    board.eval();
}

void run(Line line, int64_t period, [[maybe_unused]] int64_t read_delay,
         [[maybe_unused]] uint16_t dead_mask, PhyChip phy) {
#ifdef NOISE
    Verilated::randSeed(1);
    Verilated::randReset(2);  // random, not 0 or 1
#endif
    Vboard board;
#ifdef SDRAM
    SdramChip chip(period, read_delay);
    chip.dead_mask = dead_mask;
    SdramChip::Samples samples{};
#endif
    int quiet = 0;
    while (line.exchange(quiet == QUIET_CLOCKS, phy.cable())) {
        phy.poll();
        for (int clock = 0; clock < CLOCKS_PER_POLL; ++clock) {
            board.rx = line.byte();
            board.rx_valid = line.has_byte();
            board.tx_ready = line.has_room();
#ifdef SDRAM
            board.rising = samples.rising;
            board.falling = samples.falling;
            samples = chip.clock({board.command, board.bank, board.address, board.mask, board.data, board.drive,
                                  board.delay_reset, board.delay_step});
#endif
            settle(board, 0, phy, period);

            const bool sending = board.tx_valid && board.tx_ready;
            const bool receiving = board.rx_valid && board.rx_ready;
            quiet = board.active || receiving || sending || phy.busy() ? 0 : std::min(quiet + 1, QUIET_CLOCKS);
            if (receiving) line.take();
            if (sending) line.send(board.tx);

            settle(board, 1, phy, period);
        }
    }
}

}  // namespace

int main(int argc, char **argv) {
    try {
        if (argc != 6) throw std::invalid_argument("expected a terminal, a period, a delay, a mask and a cable");
        run(Line(std::stoi(argv[1])), std::stoll(argv[2]), std::stoll(argv[3]), std::stoi(argv[4]),
            PhyChip(std::stoi(argv[5])));
        return 0;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
