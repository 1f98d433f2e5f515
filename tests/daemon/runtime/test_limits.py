"""Machines with too little of something. Each gets one line, with the cause and the remedy."""

import shlex
import subprocess
from pathlib import Path

import pytest
import ray.exceptions

from driftvec.daemon import learn
from driftvec.daemon.errors import TransientError
from driftvec.daemon.store.writer import StoreWriter
from driftvec.daemon.training.failures import Failure
from harness import DRIFTVEC, USER_ENVIRONMENT
from support import SMALL, SMALL_FLAGS, cannot_run, command, require

KERNELS = shlex.quote(str(Path(__file__).parents[3] / "kernels"))


def run_after(preparation, corpus, store, *flags, has_own_mounts=False):
    """Learn after a line of shell. Returns the exit code and the lines of standard error."""
    namespace = []
    if has_own_mounts:
        require("unshare")
        namespace = ["unshare", "-rm"]
        if subprocess.run([*namespace, "true"]).returncode:
            cannot_run("needs to make a mount namespace")
    run = [*DRIFTVEC, "run", corpus[0], "--store", store, "--no-progress", *SMALL_FLAGS, *flags]
    result = subprocess.run(
        [*namespace, "sh", "-c", f'{preparation} && exec "$@"', "sh", *run],
        env=USER_ENVIRONMENT | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    return result.returncode, result.stderr.splitlines()


@pytest.mark.parametrize("kilobytes", [1_000_000, 2_100_000], ids=["any model", "this model"])
def test_a_limit_on_address_space_is_named(corpus, tmp_path, kilobytes):
    code, [line] = run_after(f"ulimit -v {kilobytes}", corpus, tmp_path)
    assert (code, "limit on address space" in line, "ulimit -v unlimited" in line) == (2, True, True)


def test_a_read_only_install_without_a_home_asks_for_a_cache(corpus, tmp_path):
    read_only = f"mount --bind {KERNELS} {KERNELS} && mount -o remount,bind,ro {KERNELS}"
    no_home = "unset NUMBA_CACHE_DIR XDG_CACHE_HOME && export HOME=/dev/null"
    code, [line] = run_after(f"{read_only} && {no_home}", corpus, tmp_path, has_own_mounts=True)
    assert (code, "Set NUMBA_CACHE_DIR" in line) == (2, True)


SMALL_SHARED_MEMORY = "mount -t tmpfs -o size=64m none /dev/shm"


def test_a_model_too_large_for_shared_memory_is_refused(corpus, tmp_path):
    large = ["--max-vocab=1000000", "--dim=300"]
    code, [line] = run_after(SMALL_SHARED_MEMORY, corpus, tmp_path, *large, has_own_mounts=True)
    # A small machine may lack the memory itself.
    assert (code, "--shm-size" in line or "Add memory" in line) == (2, True)


@pytest.mark.slow
def test_a_small_model_makes_do_with_a_file_and_says_so(corpus, tmp_path):
    code, [warning, summary] = run_after(SMALL_SHARED_MEMORY, corpus, tmp_path, has_own_mounts=True)
    assert (code, "--shm-size" in warning, "Learned 400" in summary) == (0, True, True)


@pytest.mark.slow
def test_actors_killed_for_memory_end_the_run_without_blaming_the_text(corpus, tmp_path):
    # Ray's own monitor kills them, once the machine has used more than this share of its memory.
    scarce = {"RAY_memory_usage_threshold": "0.001", "RAY_min_memory_free_bytes": "-1"}
    result = command("run", *corpus, "--store", tmp_path, "--no-progress", env=USER_ENVIRONMENT | scarce)
    lines = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (75, "")
    assert all("out of memory" in line for line in lines) and "--learners" in lines[-1]


@pytest.mark.parametrize(
    ("error", "has_kernel_killed", "code"),
    [
        (ray.exceptions.RayTaskError("call", "", MemoryError()), False, 75),
        (ray.exceptions.ActorDiedError(), True, 75),
        (ray.exceptions.ActorDiedError(), False, 70),
        (ray.exceptions.RayTaskError("call", "", ValueError()), True, 70),
        (ray.exceptions.ObjectStoreFullError("full"), False, 75),
    ],
)
def test_only_a_failure_that_memory_does_not_explain_is_blamed_on_the_text(error, has_kernel_killed, code):
    assert Failure.of(error, has_kernel_killed).give_up("here", "there").exit_code == code


def test_a_driver_out_of_memory_says_so(corpus, tmp_path, monkeypatch, no_ray):
    monkeypatch.setattr(StoreWriter, "commit", lambda *_: bytearray(1 << 60))
    with pytest.raises(TransientError, match=r"out of memory\. Add some.*run the same command again"):
        learn(corpus[0], tmp_path, **SMALL)
