"""From a microphone or a file to the samples that the engine takes."""
