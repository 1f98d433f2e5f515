"""The training objectives: what a sample is, and how a block of samples is learned."""
