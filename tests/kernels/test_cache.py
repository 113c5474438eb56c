import os
import subprocess
import sys

from gota.kernels.jit import source_digest

KERNEL = """
from gota.kernels.jit import fast

@fast
def twice(x):
    return 2 * x

print(twice(2.0), len(twice.stats.cache_misses), twice.stats.cache_path is not None)
"""

FIT = """
import numpy as np
from numba.core import event
from gota import GlobalMLPRegressor

x = np.linspace(-1, 1, 40)[:, None]
with event.install_recorder("numba:compile") as compiled:
    GlobalMLPRegressor(hidden_layer_sizes=(2,), alpha=0.1).fit(x, np.sin(4 * x[:, 0]))
print(len(compiled.buffer))
"""


def output(*arguments, **environment):
    command = [sys.executable, *arguments]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    return done.stdout.decode().split()


def test_the_cache_key_follows_a_change_in_an_imported_file(tmp_path):
    package = tmp_path / "gota"
    package.mkdir()
    (package / "caller.py").write_text("from gota.middle import f\n")
    (package / "middle.py").write_text("from gota.callee import g\n")
    digests = set()
    for callee, stranger in [("g = 1", "h = 1"), ("g = 1", "h = 2"), ("g = 2", "h = 2")]:
        (package / "callee.py").write_text(callee)
        (package / "stranger.py").write_text(stranger)
        digests.add(source_digest(package / "caller.py", tmp_path))
    assert len(digests) == 2


def test_a_second_process_compiles_nothing():
    assert output("-c", FIT) == ["0"] or output("-c", FIT) == ["0"]


def test_kernels_run_without_a_writable_cache(tmp_path):
    script = tmp_path / "kernel.py"
    script.write_text(KERNEL)
    assert output(script, NUMBA_CACHE_DIR=str(script / "below a file")) == ["4.0", "1", "False"]
    assert list(tmp_path.iterdir()) == [script]
