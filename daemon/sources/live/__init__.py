"""Streams as a source: standard input, a socket and Kafka."""
