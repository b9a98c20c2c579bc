// Powers the SDRAM controller up once for each round trip, and finds the drift that it then survives.
//
// Arguments: the clock's period, a tap's delay, the mask of dead lines, and the round trips. Times are in
// picoseconds. Each line printed is: whether it is ready, its calibration, and the drift survived each way.
#include <cstdio>
#include <random>

#include "Vsweep.h"
#include "sdram_chip.h"

namespace {

using Picoseconds = SdramChip::Picoseconds;

constexpr int BURST_WORDS = 128, MAX_CLOCKS = 1'000'000;
constexpr Picoseconds DRIFT_STEP = 100;

struct Rig {
    Vsweep store;
    SdramChip chip;
    SdramChip::Samples samples{};
    int clocks = 0;

    Rig(Picoseconds period, Picoseconds round_trip) : chip(period, round_trip) {}

    void clock() {
        if (++clocks > MAX_CLOCKS) throw std::runtime_error("the controller hangs");
        store.rising = samples.rising;
        store.falling = samples.falling;
        samples = chip.clock({store.command, store.bank, store.address, store.mask, store.data, store.drive,
                              store.delay_reset, store.delay_step});
        for (const int level : {0, 1}) {
            store.clk = level;
            store.eval();
        }
    }

    void start_up() {
        store.rst = 1;
        store.eval();
        clock();
        store.rst = 0;
        while (!store.idle) clock();
    }

    // Writes seeded words, or reads them. True if every word moved, and none was wrong.
    bool burst(bool write) {
        std::minstd_rand words(1);
        int right = 0;
        store.write = write;
        store.asking = 1;
        do {
            const bool accepted = store.accepted;
            if (store.w_ready) store.w = uint16_t(words()), ++right;
            if (store.r_valid) right += store.r == uint16_t(words());
            clock();
            if (accepted) store.asking = 0;
        } while (!store.idle);
        return right == BURST_WORDS;
    }

    // The most drift in the direction of `sign` up to which no word changes. Negative if none is needed.
    Picoseconds margin(int sign) {
        const Picoseconds calibrated = chip.read_delay;
        Picoseconds drift = 0;
        for (; burst(false); chip.read_delay = calibrated + sign * drift) drift += DRIFT_STEP;
        chip.read_delay = calibrated;
        return drift - DRIFT_STEP;
    }
};

}  // namespace

int main(int argc, char **argv) {
    try {
        for (int n = 4; n < argc; ++n) {
            Rig rig(std::stoll(argv[1]), std::stoll(argv[n]));
            rig.chip.tap_delay = std::stoll(argv[2]);
            rig.chip.dead_mask = std::stoi(argv[3]);
            rig.start_up();
            if (!rig.burst(true)) throw std::runtime_error("a write was cut short");
            const long long shorter = rig.margin(-1), longer = rig.margin(1);
            std::printf("%d %u %lld %lld\n", rig.store.ready, rig.store.calibration, shorter, longer);
        }
        return 0;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
