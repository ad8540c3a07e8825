"""Discovery of the modules that register measures and analyzers on import."""

from importlib import import_module
from pkgutil import iter_modules


def import_submodules(package_name: str) -> None:
    """Import every module under the package `package_name`, recursively and in alphabetical order."""
    package = import_module(package_name)
    for module in iter_modules(package.__path__, prefix=f"{package_name}."):
        if module.ispkg:
            import_submodules(module.name)
        else:
            import_module(module.name)
