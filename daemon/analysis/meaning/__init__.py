"""The test of meaning, which is made from concordances. It needs numba, so import it only for a question."""
