import subprocess
import sys


def test_without_unix_file_locks_one_line_names_wsl():
    program = "import runpy, sys; sys.modules['fcntl'] = None; runpy.run_module('pgreel', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", program, "db", "status"], capture_output=True, text=True)
    assert done.returncode == 1 and "WSL" in done.stderr and len(done.stderr.splitlines()) == 1
