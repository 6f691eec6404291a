"""Talkstick beside diart, on the same networks, recordings and scorer."""
