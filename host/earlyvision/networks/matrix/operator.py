"""A learned operator, and its file."""

import zipfile
from dataclasses import dataclass, fields
from io import BytesIO
from itertools import combinations_with_replacement
from math import comb
from os import PathLike
from pathlib import Path

import numpy as np

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.matrix.formats import MAX_NEURONS

from ...files.errors import reading
from ...files.write import write_all
from .arrays import Floats

FORMAT_VERSION = 1
WIDEST_WINDOW = 15
_MAX_BYTES = 2_000_000


def term_count(inputs: int, degree: int) -> int:
    """Return the number of terms of a polynomial, without its constant."""
    if (
        not (isinstance(degree, int | np.integer) and 1 <= degree <= MAX_NEURONS)
        or (count := comb(inputs + degree, degree) - 1) > MAX_NEURONS
    ):
        raise InputError(
            f"a polynomial of degree {degree} in {inputs} inputs is outside the limit of 1 to {MAX_NEURONS} "
            "terms; lower the degree, or use fewer inputs"
        )
    return count


def monomials(rows: Floats, degree: int) -> Floats:
    """Each row's own numbers, then their products in pairs, and so on up to `degree`."""
    columns = range(rows.shape[1])
    picks = (pick for size in range(1, degree + 1) for pick in combinations_with_replacement(columns, size))
    return np.column_stack([rows[:, pick].prod(axis=1) for pick in picks])


@dataclass(frozen=True, eq=False)
class Operator:
    """A linear or polynomial map from inputs to outputs, as `learn` returns it and `apply` takes it.

    It computes `output_centre + weights @ (terms - term_centre)`. The terms are the monomials of `(input -
    input_centre) / input_scale`, up to `degree`.
    """

    weights: Floats
    """The matrix of outputs by terms."""
    input_centre: Floats
    """The value that is subtracted from each input."""
    input_scale: Floats
    """The value by which each centred input is divided."""
    term_centre: Floats
    """The value that is subtracted from each term."""
    output_centre: Floats
    """The value that is added to each output."""
    degree: int = 1
    """The degree of the polynomial, which is 1 for a linear operator."""
    window: int = 0
    """For a filter, the side of its square kernel, whose pixels are the inputs row by row. Otherwise it is 0.
    """

    def __post_init__(self) -> None:
        inputs, outputs = self.input_centre.size, self.output_centre.size
        terms = term_count(inputs, self.degree)
        shapes = [(outputs, terms), (inputs,), (inputs,), (terms,), (outputs,)]
        arrays = [self.weights, self.input_centre, self.input_scale, self.term_centre, self.output_centre]
        if (
            [array.shape for array in arrays] != shapes
            or not all(array.dtype.kind == "f" and np.isfinite(array).all() for array in arrays)
            or not self.input_scale.all()
            or (self.window and (self.window % 2, self.window**2, outputs, self.degree) != (1, inputs, 1, 1))
        ):
            raise ValueError("the operator's parts do not fit together")

    @classmethod
    def linear(cls, matrix: Floats) -> "Operator":
        """Make an operator from a plain matrix.

        Args:
            matrix: An array of outputs by inputs.

        Returns:
            The operator that computes `matrix @ input`.
        """
        outputs, inputs = matrix.shape
        return cls(
            matrix.astype(float), np.zeros(inputs), np.ones(inputs), np.zeros(inputs), np.zeros(outputs)
        )

    @property
    def matrix(self) -> Floats:
        """For a linear operator, the derivative of each output by each input, in their own units."""
        return self.weights[:, : self.input_scale.size] / self.input_scale

    def encode(self) -> bytes:
        """Return the bytes of the `.npz` file that `save` writes."""
        stream = BytesIO()
        np.savez(stream, format_version=FORMAT_VERSION, **vars(self))
        return stream.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the operator to a `.npz` file.

        Args:
            path: The file to write. An existing file is replaced.

        Raises:
            InputError: The file cannot be written.
        """
        write_all({Path(path): self.encode()})

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Operator":
        """Read an operator from a file.

        Args:
            path: A file from `save` or from `earlyvision learn`.

        Returns:
            The operator.

        Raises:
            InputError: The file is missing, is damaged, or has a later format than this version reads.
        """
        with reading(Path(path), "an operator file"), zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise ValueError("it is larger than any operator")

            def read(name: str) -> np.ndarray:
                return np.load(BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

            if (version := int(read("format_version"))) > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}, and this reads up to {FORMAT_VERSION}; "
                    "upgrade earlyvision"
                )
            parts = {field.name: read(field.name) for field in fields(cls)}
            degree, window = int(parts.pop("degree")), int(parts.pop("window"))
            return cls(**parts, degree=degree, window=window)
