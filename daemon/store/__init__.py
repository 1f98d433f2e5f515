"""The directory that holds a model. Reading it needs neither Ray nor numba."""
