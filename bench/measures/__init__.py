"""The measures, as pure functions of a meeting's events and a reference."""
