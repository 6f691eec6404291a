"""Arrays, seat microphones, calls and their echo."""
