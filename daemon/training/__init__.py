"""Running the actors: Ray, the round loop and checkpoints. Importing its modules imports Ray."""
