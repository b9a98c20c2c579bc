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
    """Of a polynomial, without its constant."""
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
    """output = output_centre + weights @ (monomials((input − input_centre)/input_scale) − term_centre)."""

    weights: Floats
    input_centre: Floats
    input_scale: Floats
    term_centre: Floats
    output_centre: Floats
    degree: int = 1
    window: int = 0
    """If not 0, the input is the square of this side about each pixel of a picture, by rows."""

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
        """output = matrix @ input."""
        outputs, inputs = matrix.shape
        return cls(
            matrix.astype(float), np.zeros(inputs), np.ones(inputs), np.zeros(inputs), np.zeros(outputs)
        )

    @property
    def matrix(self) -> Floats:
        """For a degree of 1: how each output changes with each input, in their own units."""
        return self.weights[:, : self.input_scale.size] / self.input_scale

    def encode(self) -> bytes:
        stream = BytesIO()
        np.savez(stream, format_version=FORMAT_VERSION, **vars(self))
        return stream.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        write_all({Path(path): self.encode()})

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Operator":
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
