"""The evidence of drift that the actors gather, and the formats in which it is stored."""
