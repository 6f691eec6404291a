"""Captions: their errors, their delay and their cost."""
