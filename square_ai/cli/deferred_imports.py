"""Deferring the parts of NumPy that SciPy imports and an audit does not use."""

import importlib.util
import sys

_UNUSED_NUMPY_SUBMODULES = ("f2py", "polynomial", "testing")


def defer_unused_numpy_submodules() -> None:
    """Make the unused submodules load on first attribute access, which saves about 60 ms of start-up.

    SciPy copies NumPy's whole namespace, and so imports every submodule that NumPy itself would load lazily. This
    changes the `numpy` module for the whole process, so the Python API leaves it alone.
    """
    import numpy as np

    for name in _UNUSED_NUMPY_SUBMODULES:
        module_name = f"numpy.{name}"
        spec = None if module_name in sys.modules else importlib.util.find_spec(module_name)
        if spec and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name, module)
