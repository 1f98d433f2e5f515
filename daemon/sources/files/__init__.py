"""Files as a source: they are read and checked in full, then learned in order of time."""
