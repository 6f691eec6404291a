"""What `import talkstick` offers: `Diarizer`, `diarize` and their arguments."""
