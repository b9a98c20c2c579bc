// The virtual board's SDRAM model as a C library, for sdram_chip.py.
#include "../../virtual/sdram_chip.h"

extern "C" {

SdramChip *chip_new(int64_t period, int64_t read_delay) { return new SdramChip(period, read_delay); }

void chip_delete(SdramChip *chip) { delete chip; }

// Holds `pins` for `clocks`. Returns the rule that this broke, or null.
const char *chip_clock(SdramChip *chip, const SdramChip::Pins *pins, int clocks, SdramChip::Samples *samples) {
    static std::string broken;
    try {
        while (clocks--) *samples = chip->clock(*pins);
        return nullptr;
    } catch (const std::runtime_error &error) {
        broken = error.what();
        return broken.c_str();
    }
}
}
