// A 16-bit SDR SDRAM behind the FPGA's pads. It throws on any broken timing or missed refresh.
//
// Its figures are its own, not the controller's, so that a slip in either shows. It models what the
// controller uses, full-page bursts at CAS latency 3, and refuses any other mode.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>

class SdramChip {
public:
    using Picoseconds = int64_t;

    enum Command { NOP, STOP, READ, WRITE, ACTIVATE, PRECHARGE, REFRESH, SET_MODE };

    struct Pins {
        uint16_t command, bank, address, mask, data, drive, delay_reset, delay_step;
    };

    // The data bus at a rising edge of the FPGA's clock, and at the falling edge after it.
    struct Samples {
        uint16_t rising, falling;
    };

    // The round trip: the time that the clock takes to reach the chip, and a word to come back. It may drift.
    Picoseconds read_delay;
    // One tap of the delay line in each data pad.
    Picoseconds tap_delay = 25;
    // A bit for each data line that is stuck low.
    uint16_t dead_mask = 0;

    SdramChip(Picoseconds period, Picoseconds read_delay)
        : read_delay(read_delay), period(period),
          cells(static_cast<uint16_t *>(std::calloc(BANKS * ROWS * COLUMNS, sizeof(uint16_t))), std::free) {
        if (!cells) throw std::bad_alloc();
        if (read_delay < 0 || read_delay > period * HISTORY / 2)
            throw std::invalid_argument("SDRAM: the read delay is beyond the model's range");
    }

    // One clock: takes the controller's outputs, and returns its inputs for the next.
    Samples clock(const Pins &pins) {
        obey(pins);
        move_word(pins);
        check_deadlines();
        move_delay(pins);
        ++edge;
        const Picoseconds sampled = (edge - PAD_CLOCKS) * period - taps * tap_delay;
        return {uint16_t(bus_at(sampled) & ~dead_mask), uint16_t(bus_at(sampled + period / 2) & ~dead_mask)};
    }

private:
    static constexpr int BANKS = 4, ROWS = 8192, COLUMNS = 512;
    static constexpr int CAS_LATENCY = 3, MODE = 0x37, MODE_CLOCKS = 2, START_UP_REFRESHES = 8;
    static constexpr int A10 = 1 << 10;
    static constexpr int PAD_CLOCKS = 5;  // three registers on the way out, and two on the way in
    static constexpr int HISTORY = 64;
    static constexpr int MAX_TAPS = 127;

    static constexpr Picoseconds T_RP = 20'000, T_RCD = 20'000, T_WR = 20'000, T_RRD = 15'000;
    static constexpr Picoseconds T_RFC = 70'000, T_RAS = 44'000, T_RAS_MAX = 100'000'000;
    static constexpr Picoseconds T_AC = 5'400, T_OH = 2'500;
    static constexpr Picoseconds T_REFI = 64'000'000'000 / ROWS, T_POWER_UP = 200'000'000;
    static constexpr Picoseconds LONG_AGO = -T_POWER_UP;

    struct Bank {
        bool open = false;
        int row = 0;
        Picoseconds activated = LONG_AGO, precharged = LONG_AGO, written = LONG_AGO;
    };

    struct Output {
        int64_t edge = INT64_MIN;  // the one at which the word is due
        uint16_t word = 0;
    };

    const Picoseconds period;
    std::unique_ptr<uint16_t[], void (*)(void *)> cells;  // each holds its word's difference from `junk`
    std::array<Bank, BANKS> banks;
    std::array<Output, HISTORY> outputs;
    int64_t edge = 0;
    uint32_t noise_state = 1;

    int taps = 0;
    bool stepping = false;

    Command burst = NOP;
    int burst_bank = 0, burst_column = 0;

    bool all_precharged = false, started = false;
    int64_t refreshes = 0;
    Picoseconds activated = LONG_AGO, refreshed = LONG_AGO, mode_set = LONG_AGO, refresh_due = 0;

    Picoseconds now() const { return edge * period; }

    void require(bool holds, const char *rule) const {
        if (!holds) throw std::runtime_error("SDRAM, clock " + std::to_string(edge) + ": " + rule);
    }

    void require_gap(Picoseconds since, Picoseconds least, const char *rule) const {
        require(now() - since >= least, rule);
    }

    void require_all_closed() const {
        require(all_precharged, "start-up must begin by precharging all banks");
        for (const Bank &bank : banks) {
            require(!bank.open, "a refresh or a mode needs every bank closed");
            require_gap(bank.precharged, T_RP, "tRP broken");
        }
    }

    void obey(const Pins &pins) {
        if (pins.command == NOP) return;
        require_gap(0, T_POWER_UP, "a command came before the power-up wait was over");
        require_gap(refreshed, T_RFC, "tRFC broken");
        require_gap(mode_set, MODE_CLOCKS * period, "tMRD broken");

        Bank &bank = banks[pins.bank];
        switch (pins.command) {
        case ACTIVATE:
            require(started, "a row was opened before the mode was set");
            require(!bank.open, "the bank is already open");
            require_gap(bank.precharged, T_RP, "tRP broken");
            require_gap(activated, T_RRD, "tRRD broken");
            bank.open = true;
            bank.row = pins.address;
            bank.activated = activated = now();
            break;
        case READ:
        case WRITE:
            require(bank.open, "the bank is closed");
            require(!(pins.address & A10), "a full-page burst has no automatic precharge");
            require_gap(bank.activated, T_RCD, "tRCD broken");
            burst = Command(pins.command);
            burst_bank = pins.bank;
            burst_column = pins.address % COLUMNS;
            break;
        case STOP:
            burst = NOP;
            break;
        case PRECHARGE:
            all_precharged |= bool(pins.address & A10);
            for (int n = 0; n < BANKS; ++n)
                if (n == pins.bank || pins.address & A10) precharge(n);
            break;
        case REFRESH:
            require_all_closed();
            refreshed = now();
            refresh_due += T_REFI;
            ++refreshes;
            break;
        case SET_MODE:
            require_all_closed();
            require(refreshes >= START_UP_REFRESHES, "too few refreshes came before the mode");
            require(pins.address == MODE && pins.bank == 0, "the mode is not the one modelled");
            started = true;
            mode_set = now();
            refresh_due = now() + T_REFI;
            break;
        }
    }

    void precharge(int n) {
        Bank &bank = banks[n];
        require_gap(bank.activated, T_RAS, "tRAS broken");
        require_gap(bank.written, T_WR, "tWR broken");
        bank.open = false;
        bank.precharged = now();
        if (n == burst_bank) burst = NOP;
    }

    void move_word(const Pins &pins) {
        if (pins.drive)  // the chip drives from the edge before a word's until most of a clock after it
            require(!due(edge - 1) && !due(edge) && !due(edge + 1), "both ends drive the data bus");
        if (burst == NOP) return;

        require(!pins.mask, "a burst was masked");
        Bank &bank = banks[burst_bank];
        const uint32_t index = (burst_bank * ROWS + bank.row) * COLUMNS + burst_column;
        burst_column = (burst_column + 1) % COLUMNS;
        if (burst == WRITE) {
            require(pins.drive, "a word was written from an undriven bus");
            cells[index] = pins.data ^ junk(index);
            bank.written = now();
        } else {
            outputs[(edge + CAS_LATENCY) % HISTORY] = {edge + CAS_LATENCY, uint16_t(cells[index] ^ junk(index))};
        }
    }

    // What a cell holds at power-up. Working it out on demand spares filling 32 MB.
    static uint16_t junk(uint32_t index) { return (index + 1) * 2654435761u >> 16; }

    // The ECP5's DELAYF, with its direction tied to "longer".
    void move_delay(const Pins &pins) {
        require(!pins.delay_reset || !(pins.delay_step || stepping), "the delay was stepped during its reset");
        if (pins.delay_reset) taps = 0;
        if (stepping && !pins.delay_step) taps = std::min(taps + 1, MAX_TAPS);
        stepping = pins.delay_step;
    }

    void check_deadlines() const {
        for (const Bank &bank : banks)
            require(!bank.open || now() - bank.activated <= T_RAS_MAX, "a row stayed open too long");
        // A refresh may wait for a burst, but not until the next is due.
        require(!started || now() < refresh_due + T_REFI, "a refresh was missed");
    }

    const Output *due(int64_t at) const {
        const Output &output = outputs[uint64_t(at) % HISTORY];
        return output.edge == at ? &output : nullptr;
    }

    // A word is good from tAC after the edge before its own until tOH after its own. The rest is noise.
    uint16_t bus_at(Picoseconds time) {
        const Picoseconds age = time - period / 2 - read_delay - T_AC;  // the chip's clock is inverted
        const Output *output = due(age / period + 1);
        return output && age % period <= period - T_AC + T_OH ? output->word : noise();
    }

    uint16_t noise() {
        noise_state = noise_state * 1664525 + 1013904223;
        return noise_state >> 16;
    }
};
