"""The questions about change that a store can answer."""
