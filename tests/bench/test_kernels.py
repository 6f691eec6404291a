import pkgutil
from importlib import import_module

from numba.extending import is_jitted

from bench.speed import equivalents
from talkstick.engine import kernels as package


def test_every_kernel_has_an_equivalent_that_gives_the_same_result():
    pairs = equivalents.pairs()
    modules = {
        each.name: import_module(f"{package.__name__}.{each.name}")
        for each in pkgutil.iter_modules(package.__path__)
    }
    public = {
        f"{short}.{name}"
        for short, module in modules.items()
        for name, value in vars(module).items()
        if is_jitted(value) and value.__module__ == module.__name__ and not name.startswith("_")
    }
    assert "glr.gish_distance" in public
    assert public <= {pair.kernel for pair in pairs}
    assert [pair.kernel for pair in pairs if not pair.agrees] == []
