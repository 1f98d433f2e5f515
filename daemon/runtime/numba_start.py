"""Loading numba ahead of its first use, in the processes that driftvec owns."""

import sys

_BLAS = "scipy.linalg.cython_blas"


def load_numba() -> None:
    """The first call of any kernel has numba load all of itself, which takes about a second.

    If SciPy is installed, half of that goes on importing it to see whether it has BLAS. No kernel uses BLAS,
    so it is hidden meanwhile.
    """
    from ...actors.text.words import Words

    sys.modules.setdefault(_BLAS, None)  # pyright: ignore[reportArgumentType]  # None makes an import fail.
    try:
        Words.of(["word"])
    finally:
        if sys.modules[_BLAS] is None:
            del sys.modules[_BLAS]
