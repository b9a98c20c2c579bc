// A LAN8720 at its pins, with a cable that is a file descriptor. It wakes at 10 Mbit/s in half duplex, and
// carries no frame until it has been set up. A frame that breaks a rule of the wire stops the simulation.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <stdexcept>
#include <vector>

class PhyChip {
public:
    struct Outputs { uint8_t tx_en, txd, mdc, mdio, mdio_oe; };  // the FPGA's
    struct Inputs { bool ref_clk = false, crs_dv = true; uint8_t rxd = 3; bool mdio = true; };  // as pulled

    // With no cable there is no module. The copy has a low number, as select() needs.
    explicit PhyChip(int inherited) : descriptor(inherited < 0 ? -1 : dup(inherited)) {
        if (descriptor >= 0) fcntl(descriptor, F_SETFL, O_NONBLOCK);
    }

    int cable() const { return descriptor; }
    bool busy() const { return descriptor >= 0 && (!linked() || !arriving.empty() || !leaving.empty()); }

    // Takes frames off the cable, so that the next is ready when the wire falls free.
    void poll() {
        while (descriptor >= 0 && arriving.size() < LOOK_AHEAD_DIBITS) {
            std::vector<uint8_t> frame(MAX_FRAME_BYTES);
            const ssize_t length = read(descriptor, frame.data(), frame.size());
            if (length <= 0) return;
            if (!linked()) continue;
            frame.resize(length);
            frame.resize(std::max<size_t>(length, MIN_FRAME_BYTES));
            const uint32_t check = crc(frame.begin(), frame.end());
            for (int shift = 0; shift < 32; shift += 8) frame.push_back(check >> shift);
            frame.insert(frame.begin(), PREAMBLE.begin(), PREAMBLE.end());
            for (const uint8_t byte : frame)
                for (int shift = 0; shift < 8; shift += 2) arriving.push_back(CARRIER | (byte >> shift & 3));
            arriving.insert(arriving.end(), GAP_DIBITS, 0);
        }
    }

    // Lets some picoseconds pass, in which the clock has one edge at most.
    Inputs advance(int64_t picoseconds, Outputs outputs) {
        if (descriptor < 0) return inputs;
        if (outputs.mdc && !mdc) manage(outputs.mdio_oe ? outputs.mdio : inputs.mdio);
        mdc = outputs.mdc;
        if ((phase += picoseconds) < HALF_PERIOD_PS) return inputs;
        phase -= HALF_PERIOD_PS;
        if ((inputs.ref_clk = !inputs.ref_clk)) {
            transmit(outputs);
        } else {
            const uint8_t symbol = arriving.empty() ? 0 : arriving.front();
            if (!arriving.empty()) arriving.pop_front();
            inputs.crs_dv = symbol & CARRIER;
            inputs.rxd = symbol & 3;
        }
        return inputs;
    }

private:
    static constexpr int64_t HALF_PERIOD_PS = 10'000;
    static constexpr size_t MIN_FRAME_BYTES = 60, MAX_FRAME_BYTES = 1 << 16, CRC_BYTES = 4;
    static constexpr size_t GAP_DIBITS = 48, LOOK_AHEAD_DIBITS = 1024;
    static constexpr uint8_t CARRIER = 4;
    static constexpr uint32_t CRC_RESIDUE = 0x2144DF1C;
    static constexpr uint16_t ADDRESS = 1, ALL_CAPABLE = 0xE0, NEGOTIATE = 0x1000, ONLY_100_FULL = 0x0101;
    inline static const std::vector<uint8_t> PREAMBLE{0x55, 0x55, 0x55, 0x55, 0x55, 0x55, 0x55, 0xD5};

    template <class Iterator>
    static uint32_t crc(Iterator byte, Iterator end) {
        uint32_t state = ~0u;
        for (; byte != end; ++byte) {
            state ^= *byte;
            for (int bit = 0; bit < 8; ++bit) state = state >> 1 ^ (state & 1 ? 0xEDB88320 : 0);
        }
        return ~state;
    }

    bool linked() const { return control & NEGOTIATE && advertisement == ONLY_100_FULL; }

    void transmit(Outputs outputs) {
        if (outputs.tx_en) {
            if (leaving.empty() && gap < GAP_DIBITS) throw std::runtime_error("Ethernet: the gap is too short");
            if (dibits % 4 == 0) leaving.push_back(0);
            leaving.back() |= outputs.txd << 2 * (dibits++ % 4);
            gap = 0;
            return;
        }
        ++gap;
        if (leaving.empty()) return;
        if (dibits % 4 || leaving.size() < PREAMBLE.size() + MIN_FRAME_BYTES + CRC_BYTES ||
            !std::equal(PREAMBLE.begin(), PREAMBLE.end(), leaving.begin()) ||
            crc(leaving.begin() + PREAMBLE.size(), leaving.end()) != CRC_RESIDUE)
            throw std::runtime_error("Ethernet: a frame is malformed");
        const size_t length = leaving.size() - PREAMBLE.size() - CRC_BYTES;
        if (linked()) (void)!write(descriptor, leaving.data() + PREAMBLE.size(), length);  // or it is lost
        leaving.clear();
        dibits = 0;
    }

    // Takes one bit of a management frame: 32 ones, the start, the opcode, two addresses, a turn and a word.
    void manage(bool bit) {
        bits = bits << 1 | bit;
        if (taken == 0) {
            taken = (bits & 0x1'FFFF'FFFF) == 0x1'FFFF'FFFE;
            return;
        }
        if (++taken == 14) command = bits & 0xFFF;
        const bool mine = taken >= 14 && (command >> 5 & 31) == ADDRESS, reading = command >> 10 == 2;
        inputs.mdio = !(mine && reading && taken >= 15 && taken < 32) || value(command & 31) >> (31 - taken) & 1;
        if (taken < 32) return;
        if (mine && !reading) set(command & 31, bits);
        taken = 0;
    }

    uint16_t value(int number) const {
        switch (number) {
            case 0: return control;
            case 1: return 0x7809 | (linked() ? 0x24 : 0);
            case 2: return 0x0007;
            case 3: return 0xC0F1;
            case 4: return advertisement;
            case 18: return modes;
            case 31: return linked() ? 0x1058 : 0x0044;
            default: return 0;
        }
    }

    void set(int number, uint16_t word) {
        const bool capable = (modes & ALL_CAPABLE) == ALL_CAPABLE;
        if (number == 18) modes = word;
        if (number == 4) advertisement = word;
        if (number == 0 && word & 0x8000) {
            control = capable ? 0x3000 : 0;
            advertisement = capable ? 0x01E1 : 0x0021;
        } else if (number == 0) {
            control = word & ~0x0200;
        }
    }

    int descriptor;
    Inputs inputs;
    int64_t phase = 0;
    std::deque<uint8_t> arriving;
    std::vector<uint8_t> leaving;
    size_t dibits = 0, gap = GAP_DIBITS;

    bool mdc = false;
    uint64_t bits = 0;
    int taken = 0, command = 0;
    uint16_t control = 0, advertisement = 0x0021, modes = 0x4000 | ADDRESS;
};
