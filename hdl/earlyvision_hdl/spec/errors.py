"""The failures that a user can mend. Each message is one line that names the cause and the remedy."""


class EarlyVisionError(Exception):
    """The base of earlyvision's errors. The command line prints the message and exits with `exit_code`."""

    exit_code = 1


class InputError(EarlyVisionError, ValueError):
    """A file, array or option cannot be used, or lies beyond a device's limits."""

    exit_code = 2


class FrameSizeError(InputError):
    """A frame has more columns or rows than an image takes."""


class DeviceError(EarlyVisionError):
    """A device is absent, silent or faulty."""

    exit_code = 3


class BuildError(EarlyVisionError):
    """A tool failed on the design, or the design missed its clock."""

    exit_code = 4


class MissingToolError(EarlyVisionError):
    """A program or an optional package is not installed."""

    exit_code = 5
