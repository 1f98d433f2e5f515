"""Where text comes from. `protocol` says what the round loop asks of a source."""
