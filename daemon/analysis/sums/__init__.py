"""The weaker test, for slices that have sums of contexts and no concordance."""
