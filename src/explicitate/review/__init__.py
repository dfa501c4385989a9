"""Reviewing a model's relations over several days: what the web page does."""
