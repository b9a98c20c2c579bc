"""The matrix engine's register map."""

from ..formats import Format
from ..registers import Choice, ReadChannel, Register, RegisterMap, Table, WriteChannel, choice
from . import formats

_INDEX = Format((formats.MAX_NEURONS - 1).bit_length())


class Operation(Choice):
    CLEAR = 0, "Set every weight to 0"
    LOAD = 1, "Take the weights, row by row"
    DUMP = 2, "Give the weights, row by row"
    APPLY = 3, "Take x, and give y"
    LEARN = 4, "Take x and its targets, and make a step of the delta rule"
    START = 5, "Take every neuron's state, and then every bias"
    SETTLE = 6, "Make a step of Hopfield's dynamics. The last repeat gives V"


class MatrixRegisters(RegisterMap):
    sigmoid = Table("V at the start of each segment of the sigmoid", formats.SIGMOID_ENTRIES, formats.INPUT)
    rises = Table("How much V rises over each segment", formats.SIGMOID_ENTRIES, formats.RISE)
    last_column = Register("The index of the weights' last column", _INDEX)
    last_row = Register("The index of their last row", _INDEX)
    shift = Register("How many low bits are dropped from a row's sum", formats.SHIFT)
    rate = Register("How many low bits are dropped from a neuron's move", formats.RATE)
    last_repeat = Register("How often a launch makes its operation, less one", formats.REPEATS)
    operation = Register("What a launch does", choice(Operation, "The operation"))
    words = ReadChannel("Inputs and targets, of one word each")
    pairs = ReadChannel("Weights, states and biases, of two words each, low word first")
    results = WriteChannel("Results, of two words each, low word first")


REGISTERS = MatrixRegisters()
