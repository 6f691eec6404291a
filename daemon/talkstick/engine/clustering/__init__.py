"""From observations to who exists."""
