"""The matrix engine's registers. All are write-only words, and keep their values between launches."""

from enum import IntEnum


class Register(IntEnum):
    SIGMOID_TABLE = 0x000
    RISE_TABLE = 0x080
    """From each entry of the sigmoid to the next."""
    LAST_COLUMN = 0x100
    LAST_ROW = 0x101
    SHIFT = 0x102
    RATE = 0x103
    LAST_REPEAT = 0x104
    OPERATION = 0x105
    WORD_CHANNEL = 0x106
    """Inputs and targets. Each channel takes the four registers of `layout.extent_registers`."""
    PAIR_CHANNEL = 0x10A
    """Weights, states and biases, of two words each, low word first. Results are of two words too."""
    RESULT_CHANNEL = 0x10E


class Operation(IntEnum):
    """What a launch does, `LAST_REPEAT` + 1 times."""

    CLEAR = 0
    LOAD = 1
    """Take the weights, row by row."""
    DUMP = 2
    APPLY = 3
    """Take x, and give y."""
    LEARN = 4
    """Take x and its targets, and make a step of the delta rule."""
    START = 5
    """Take every neuron's state, and then every bias."""
    SETTLE = 6
    """Make a step of Hopfield's dynamics. The last repeat gives V."""
