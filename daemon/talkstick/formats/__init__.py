"""The files that Talkstick reads and writes for people and for other programs."""
