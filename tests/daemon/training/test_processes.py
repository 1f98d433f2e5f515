"""Whole runs in processes of their own, each with its own Ray."""

import contextlib
import ipaddress
import os
import re
import signal
import subprocess
import sys

import psutil
import pytest

from driftvec.daemon import DriftvecError, Timeline, learn
from harness import DRIFTVEC, USER_ENVIRONMENT, wait_for
from support import SMALL, SMALL_FLAGS, cannot_run, command, require, snapshot_bytes


def documents_in(store):
    try:
        return Timeline.open(store).status()["documents"]
    except DriftvecError:
        return 0


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 0)]
)
def test_a_run_that_is_stopped_carries_on_to_the_same_bytes(learned, corpus, tmp_path, number, code):
    arguments = ["run", *corpus, "--store", tmp_path, "--checkpoint-seconds=0", *SMALL_FLAGS]
    process = subprocess.Popen([*DRIFTVEC, *arguments], env=USER_ENVIRONMENT, start_new_session=True)
    children = []
    try:
        wait_for(lambda: documents_in(tmp_path) or process.poll() is not None)
        children = psutil.Process(process.pid).children(recursive=True)
        # Ctrl-C reaches every process of the terminal's group.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        assert process.wait(60) == code
    finally:
        process.kill()
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
    assert 0 < documents_in(tmp_path) < 1600
    assert learn(corpus, tmp_path).status()["documents"] == 1600
    assert snapshot_bytes(tmp_path) == snapshot_bytes(learned)


NOTEBOOK = """
import os, signal, sys, threading, time
import psutil, ray
from driftvec.daemon import learn

def surroundings():
    return dict(os.environ), signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)

def interrupt():
    while not ray.is_initialized():
        time.sleep(0.05)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
before = surroundings()
threading.Thread(target=interrupt, daemon=True).start()
try:
    learn(sys.argv[1], sys.argv[2], **{settings})
except KeyboardInterrupt:
    print("interrupted")
assert surroundings() == before
print(learn(sys.argv[1], sys.argv[2]).slices)
assert surroundings() == before and not ray.is_initialized()
"""


def isolated(tmp_path, *arguments):
    """Run in a network namespace that has only loopback. Returns the result and every address named."""
    require("unshare", "ip", "strace")
    if subprocess.run(["unshare", "-rn", "true"]).returncode:
        cannot_run("needs to make a network namespace")
    trace = tmp_path / "trace"
    namespace = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    strace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-o",
        trace,
        "-e",
        "trace=bind,connect,sendto,sendmsg,sendmmsg",
    ]
    result = subprocess.run(
        [*namespace, *strace, *arguments], env=USER_ENVIRONMENT, capture_output=True, text=True
    )
    found = re.findall(r'inet_addr\("([^"]+)"\)|inet_pton\(AF_INET6, "([^"]+)"', trace.read_text())
    return result, {ipaddress.ip_address((old or new).removeprefix("::ffff:")) for old, new in found}


def test_the_tracer_sees_a_child_that_listens_beyond_loopback(tmp_path):
    script = f"{sys.executable} -c 'import socket; socket.create_server((\"\", 0))'; true"
    assert isolated(tmp_path, "sh", "-c", script)[1] == {ipaddress.ip_address("0.0.0.0")}


def test_the_command_stays_on_loopback(corpus, tmp_path):
    result, addresses = isolated(tmp_path, *DRIFTVEC, "run", corpus[0], "--store", tmp_path / "store")
    assert result.returncode == 0, result.stderr
    assert addresses
    assert [address for address in addresses if not address.is_loopback] == []


def test_learn_suits_a_notebook_and_stays_on_loopback_though_ray_was_imported_first(
    learned, corpus, tmp_path
):
    script = NOTEBOOK.format(settings=SMALL)
    result, addresses = isolated(tmp_path, sys.executable, "-c", script, corpus[0].parent, tmp_path / "store")
    assert result.stdout == "interrupted\n['2000', '2001', '2002', '2003']\n", result.stderr
    assert result.returncode == 0, result.stderr
    assert snapshot_bytes(tmp_path / "store") == snapshot_bytes(learned)
    assert [address for address in addresses if not address.is_loopback] == []


@pytest.mark.slow
def test_the_demo_shows_words_changing(tmp_path):
    result = command("demo", "--store", tmp_path)
    assert result.returncode == 0, result.stderr
    # Each word has two senses, each with its shares, its words and a quotation from a speech.
    sense = r" +\d+% -> +\d+%  \w.*\n +\d{4}  .*\[\w+.*, \d{4}\]\n"
    words = re.findall(rf"^(\w+)  \(change .*\n{sense}{sense}", result.stdout, re.MULTILINE)
    assert len(words) == 8 and {"economy", "want"} <= set(words)
    history = {row["slice"]: set(row["neighbors"]) for row in Timeline.open(tmp_path).history("energy")}
    assert not history["1840"] & history["2000"]
    assert tmp_path.with_suffix(".html").stat().st_size > 1e6
