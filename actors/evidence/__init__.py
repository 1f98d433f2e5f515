"""What the concordance keeps, in memory and in its file."""
