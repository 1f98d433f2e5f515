"""A Kafka topic as a live source."""
