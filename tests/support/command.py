"""Running the pgreel command as a user does."""

import json
import os
import subprocess
import sys


class Pgreel:
    program = (sys.executable, "-m", "pgreel")

    def __init__(self, **variables):
        inherited = {name: value for name, value in os.environ.items() if name not in ("PGREEL_DSN", "PGREEL_ROOTS")}
        self.environment = inherited | {name: str(value) for name, value in variables.items()}

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [*self.program, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, **pipes | options)

    def __call__(self, *arguments, status=0, input=""):
        """Run to the end, and check the exit status and that no traceback was shown."""
        process = self.start(*arguments, stdin=subprocess.PIPE)
        stdout, stderr = process.communicate(input)
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def rows(self, *arguments):
        return json.loads(self(*arguments, "--format", "json").stdout)
