import hashlib
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from app.data import downloads
from app.data.downloads import PinnedFile, fetch_northcott, fetch_pomeroy, obtain_all, obtained
from app.errors import BadInput, Unreachable
from app.readers.expression import read_expression

FILE = PinnedFile("owner/repository/commit/table.csv", hashlib.sha256(b"right").hexdigest())


@pytest.fixture
def mirror(tmp_path):
    """The address of a loopback server for `tmp_path`."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def test_a_download_is_checked_and_then_removed(tmp_path, mirror):
    put(tmp_path / FILE.path, b"right")
    with obtained(FILE, None, mirror) as path:
        assert path.read_bytes() == b"right"
    assert not path.exists()


def test_a_download_with_the_wrong_checksum_is_refused(tmp_path, mirror):
    put(tmp_path / downloads.NORTHCOTT.path, b"<html>Please sign in</html>")
    with pytest.raises(Unreachable, match="wrong SHA-256"):
        fetch_northcott(None, mirror)


def test_a_missing_download_names_the_status(mirror):
    with pytest.raises(Unreachable, match=r"answered 404.*--from"):
        fetch_pomeroy(None, mirror)


def test_a_server_that_is_down_gives_one_line():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(Unreachable, match=r"^Could not download .*no connection.*--from\.$"):
            fetch_pomeroy(None, f"http://127.0.0.1:{not_listening.getsockname()[1]}")


def test_a_mirror_without_a_scheme_gives_one_line():
    with pytest.raises(BadInput, match="must start with http"):
        fetch_pomeroy(None, "mirror")


def test_a_folder_is_searched_for_the_right_copy(tmp_path):
    put(tmp_path / "a" / FILE.name, b"saved from Excel")
    with pytest.raises(BadInput, match="checksum differs"), obtained(FILE, tmp_path, None):
        pass
    put(tmp_path / "b" / "deep" / "table (1).csv", b"right")
    with obtained(FILE, tmp_path, None) as path:
        assert path.read_bytes() == b"right"


def test_a_folder_without_the_file_says_where_to_get_it(tmp_path):
    with pytest.raises(BadInput, match=r"no MBlastoma\.rda.*BaderLab"):
        fetch_northcott(tmp_path)
    with pytest.raises(BadInput, match="not a folder"):
        fetch_northcott(tmp_path / "missing")


def test_the_real_pomeroy_files_download(real_data, tmp_path, mirror):
    for file in (downloads.POMEROY_A, downloads.POMEROY_C):
        put(tmp_path / file.path, (real_data / "pomeroy" / file.name).read_bytes())
    a, c = fetch_pomeroy(None, mirror)
    assert (a.id, a.values.shape, c.id, c.values.shape) == ("pomeroy-a", (42, 7129), "pomeroy-c", (60, 7129))
    assert a.features == c.features
    assert c.samples == tuple(f"Brain_MD_{number}" for number in range(1, 61))


def test_northcott_equals_its_text_copy(real_data):
    fetched = fetch_northcott(real_data)
    text = read_expression(real_data / "cohorts/mb_northcott2011/expression.tsv.gz")
    assert (fetched.samples, fetched.features) == (text.samples, text.features)
    assert abs(fetched.values - text.values).max() < 0.01
    subgroups = [its["subgroup"] for its in fetched.attributes.values() if its]
    assert (len(subgroups), set(subgroups)) == (96, {"WNT", "SHH", "Group3", "Group4"})


def test_a_failed_fetch_keeps_what_it_got_and_goes_on_from_there(tmp_path, mirror):
    second, kept, steps = PinnedFile("owner/repository/commit/other.csv", FILE.sha256), tmp_path / "kept", []
    put(tmp_path / FILE.path, b"right")
    put(tmp_path / second.path, b"rig")
    with pytest.raises(Unreachable, match=r"other\.csv"):
        obtain_all([FILE, second], kept, None, mirror)
    assert list(kept.iterdir()) == [kept / FILE.name]

    (tmp_path / FILE.path).unlink()
    put(tmp_path / second.path, b"right")
    paths = obtain_all([FILE, second], kept, None, mirror, lambda fraction, step: steps.append(fraction))
    assert ([path.read_bytes() for path in paths.values()], steps) == ([b"right"] * 2, [0, 0.5])
