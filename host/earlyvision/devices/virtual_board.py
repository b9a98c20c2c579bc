"""The virtual board as a device. It is compiled only once a job shows which image is needed."""

import logging
from contextlib import ExitStack, closing
from types import TracebackType
from typing import Any, Self

from earlyvision_firmware.images import Image, images_by_width
from earlyvision_hdl.spec.errors import DeviceError, FrameSizeError
from earlyvision_hdl.spec.job import Job
from earlyvision_hdl.spec.packets import Identity
from earlyvision_sim.virtual import Network, require_tools, serve_image

from ..choices import Link
from ..link.connection import Connection
from ..link.driver import Driver
from ..link.serial_port import SerialPort
from .board import BoardDevice
from .opening import VIRTUAL_PATIENCE_SECONDS

log = logging.getLogger(__name__)

_LABEL = "the virtual board"
_START_UP_SECONDS = 30.0
"""The memory's start-up takes a set number of clocks, which are hundreds of times slower than a board's."""


class VirtualBoard(BoardDevice):
    """Runs each job on the usual image of `engine` or, if its frame is too wide, on a wider one.

    A sequence keeps the image of its first frame, as a real board would.
    """

    def __init__(self, board: str, engine: str, *, baud: int, link: Link, progress: bool) -> None:
        self._images = images_by_width(board, engine)
        self._link = link
        if link == "ethernet" and not self._images[0].identity.ethernet:
            raise DeviceError(f"the {board} has no Ethernet: leave the link out, or choose a ULX3S")
        require_tools()
        super().__init__("virtual", None)
        self._image = self._images[0]
        self._baud, self._progress = baud, progress
        self._power = ExitStack()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._closed = True
        self._power.__exit__(kind, error, trace)

    @property
    def identity(self) -> Identity:
        return self._driver.identity if self._driver else self._image.identity

    @property
    def driver(self) -> Driver:
        """Asking for it powers the board up."""
        if self._driver is None:
            self._require_open()
            with ExitStack() as power:
                network = power.enter_context(Network()) if self._link == "ethernet" else None
                cable = network.cable if network else None
                path = power.enter_context(serve_image(self._image, self._progress, cable=cable))
                port = power.enter_context(closing(SerialPort(path, self._baud, VIRTUAL_PATIENCE_SECONDS)))
                connection = Connection(port, _LABEL, baud=self._baud, patience=VIRTUAL_PATIENCE_SECONDS)
                power.enter_context(closing(connection))
                if network:
                    connection.use_ethernet(network.routes, required=True)
                elif self._link == "auto":
                    connection.why_serial = "a virtual board has an Ethernet module only on request"
                self._driver = Driver(connection, start_up=_START_UP_SECONDS, progress=self._progress)
                self._power = power.pop_all()
        return self._driver

    def _suit(self, job: Job[Any]) -> None:
        super()._suit(job)
        self._load(self._image_for(job))

    def _image_for(self, job: Job[Any]) -> Image:
        """The narrowest that is wide enough. Raises `InputError` if none is, or `job` does not fit it."""
        for image in self._images:
            try:
                job.compile(image.limits)
            except FrameSizeError as error:
                refusal = error
            else:
                return image
        raise refusal

    def _load(self, image: Image) -> None:
        if image is self._image:
            return
        self._require_open()
        self._image, self._driver = image, None
        self._power.close()
        if image is not self._images[0]:
            log.info(
                "The frame needs the image of `earlyvision build %s %s --line-width %d --stages %d`",
                *(image.board.reference, image.engine, image.limits.line_width, image.limits.stages),
            )

    def _require_open(self) -> None:
        if self._closed:
            raise DeviceError(f"{_LABEL} has been closed: use it within the block that opened it")
