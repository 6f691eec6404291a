"""Faster copies of the two ONNX networks, quantised to 8 bits on the user's machine.

Only `cache` is for the daemon to import. The rest needs the `onnx` package, and runs in a process of its own.
"""
