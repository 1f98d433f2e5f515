"""Scoring a store against test sets, by the papers' measures."""
