"""The shapes of frames in a lattice and in its pyramid."""

Shape = tuple[int, int]
"""Height and width."""


def pitch(width: int) -> int:
    """The length of a row inside a lattice, padding included.

    It is odd, so that a checkerboard's colours simply take turns from the first pixel of a frame to the
    last, and at least 3, so that a window never sees one pixel twice.
    """
    return max(width, 3) | 1


def halved(shape: Shape, times: int = 1) -> Shape:
    """The shape `times` levels up a pyramid. Odd sizes round up."""
    height, width = shape
    return -(-height >> times), -(-width >> times)
