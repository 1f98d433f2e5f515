"""The model's state: one plain class per actor, with no files, sockets or clocks."""
