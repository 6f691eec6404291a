"""A meeting: the events for the decisions of the engine, corrections, names and the floor."""
