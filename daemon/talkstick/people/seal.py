"""A checksum at the end of what can be made again, so that damage is noticed before it is used."""

import hashlib

_DIGEST_BYTES = hashlib.sha256().digest_size


def sealed(content: bytes) -> bytes:
    return content + hashlib.sha256(content).digest()


def is_intact(stored: bytes) -> bool:
    """Whether these bytes are just as `sealed` gave them."""
    return sealed(stored[:-_DIGEST_BYTES]) == stored
