"""A run: the round loop, the calls to the actors, and checkpoints."""
