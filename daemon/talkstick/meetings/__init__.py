"""Meetings: their start and end, the events for the engine's decisions, and their records."""
