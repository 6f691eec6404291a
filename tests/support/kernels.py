"""Fills the kernels' cache ahead of the tests."""

from talkstick.engine.interface import Method
from talkstick.library.engines import warm_up
from talkstick.models import adapter, reference


def compile_all():
    warm_up(adapter.Models(reference.read(adapter.BUILT_IN)), Method.DEFAULT)
