"""The script with which an embedded Ray starts a worker. Usage: worker.py RAYS_WORKER_SCRIPT FLAG...

Ray's own script imports Ray only to set up a runtime environment, and then starts a second Python. This one
runs the worker at once. It imports nothing of driftvec, which may not be on the path yet.
"""

import gc
import runpy
import sys

if __name__ == "__main__":
    gc.set_threshold(100_000)  # or the collector would search again and again through what is imported
    # If scipy happens to be installed, numba imports it for linear algebra, which no kernel uses.
    sys.modules["scipy"] = None  # pyright: ignore[reportArgumentType]
    sys.argv = [argument for argument in sys.argv[1:] if not argument.startswith("--language=")]
    runpy.run_path(sys.argv[0], run_name="__main__")
