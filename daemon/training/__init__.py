"""Running the actors: Ray, the round loop and checkpoints."""
