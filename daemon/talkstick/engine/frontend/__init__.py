"""From sound to observations: speech, overlap, changes and voices."""
