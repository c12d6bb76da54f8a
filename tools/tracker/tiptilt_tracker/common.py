"""Types and errors that every module uses."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Image = NDArray[np.uint8]


class BadInput(Exception):
    """A flag or file is wrong. The message says what to do."""


class CameraFailed(Exception):
    """The camera is missing or has stopped."""


class Lost(Exception):
    """This frame gives no pose. The message says why."""
