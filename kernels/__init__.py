"""The hot arithmetic: numba functions from arrays to arrays, with no I/O and no global state."""
