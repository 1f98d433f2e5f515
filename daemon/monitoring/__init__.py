"""Prometheus metrics and health routes."""
