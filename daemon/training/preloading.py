"""What an embedded Ray's processes import while they wait for their actors, and the driver reads files."""

from ..runtime.numba_start import load_numba
from . import pipeline  # noqa: F401 - It imports every actor.

load_numba()
