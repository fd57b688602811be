"""A real Virtuoso on loopback, with an empty database."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

PASSWORD = "dba"  # of a new database
_CONFIGURATION = """
[Database]
DatabaseFile = store.db
TempStorage = TempDatabase
[TempDatabase]
DatabaseFile = temporary.db
[HTTPServer]
ServerPort = 127.0.0.1:{}
ServerThreads = 4
[Parameters]
ServerPort = 127.0.0.1:{}
DisableUnixSocket = 1
CaseMode = 2
"""


@contextmanager
def running_virtuoso(folder, **parameters):
    """Yields its address."""
    with ExitStack() as held:
        ports = [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in "ab"]
    settings = "".join(f"{name} = {value}\n" for name, value in parameters.items())
    (folder / "virtuoso.ini").write_text(_CONFIGURATION.format(*ports) + settings)
    command, log = ["virtuoso-t", "+foreground", "+configfile", "virtuoso.ini"], folder / "output"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while "Server online" not in log.read_text():
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline
                time.sleep(0.05)
            yield f"http://127.0.0.1:{ports[0]}"
        finally:
            process.kill()
