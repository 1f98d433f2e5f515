"""Settings and options: their declarations, and the checking of what a user gave."""
