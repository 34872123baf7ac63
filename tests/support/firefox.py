"""An installed Firefox, driven by its own protocol, Marionette. Playwright needs commands that releases lack."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

PROGRAM = shutil.which("firefox") or shutil.which("firefox-esr")
_PREFERENCES = {"marionette.port": 0, "media.autoplay.default": 0}


@contextmanager
def firefox(profile):
    """Gives a function that sends a WebDriver command and returns its value."""
    profile.mkdir()
    lines = [f"user_pref({json.dumps(name)}, {value});\n" for name, value in _PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines))
    command = [PROGRAM, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = profile / "MarionetteActivePort"
            while not (port.exists() and port.read_text()):
                assert process.poll() is None, "Firefox did not start"
                time.sleep(0.1)
            with (
                socket.create_connection(("127.0.0.1", int(port.read_text())), 180) as link,
                link.makefile("rb") as answers,
            ):

                def receive():
                    return json.loads(answers.read(int(b"".join(iter(lambda: answers.read(1) or b":", b":")))))

                def send(name, **parameters):
                    message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
                    link.sendall(b"%d:%b" % (len(message), message))
                    _, _, error, result = receive()
                    assert error is None, error
                    return result.get("value")

                receive()
                send("NewSession")
                send("SetTimeouts", script=120_000)
                yield send
        finally:
            process.terminate()
