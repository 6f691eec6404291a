"""Lean networks: cheaper equivalents of the two ONNX networks, made on the user's machine.

Only `cache` is for the daemon to import. The rest needs the `onnx` package, and runs in a process of its own.
"""
