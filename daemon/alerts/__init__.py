"""Alerts on a live source: finding them in each closed slice, and delivering them. See docs/alerts.md."""
