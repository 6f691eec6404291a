"""CPU time, memory and delay."""
