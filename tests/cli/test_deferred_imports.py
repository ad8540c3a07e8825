import subprocess
import sys

SCRIPT = """
import sys
from square_ai.cli.deferred_imports import defer_unused_numpy_submodules

defer_unused_numpy_submodules()
import scipy.special
assert "numpy.f2py.f2py2e" not in sys.modules

from numpy.testing import assert_allclose
assert_allclose(scipy.special.expit(0), 0.5)
"""


def test_deferred_submodules_are_skipped_by_scipy_and_load_on_first_use():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
