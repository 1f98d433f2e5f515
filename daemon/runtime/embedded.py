"""Starting Ray on this machine, without touching the network.

Left alone, Ray listens on every interface, and asks the cloud providers' metadata addresses where it is
running even with usage statistics off. Every start of an embedded Ray goes through `embedded_ray`.
"""

import contextlib
import logging
import os
import secrets
import site
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..errors import CutShortError
from .deadline import deadline
from .folder import temporary_folder
from .lean import lean_ray
from .limits import address_space_limit, check_object_store, out_of_memory
from .patience import Patience
from .replacing import environment, replaced

log = logging.getLogger(__name__)

_QUIET_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_IGNORE_UNHANDLED_ERRORS": "1",  # or one dead actor is logged again for each call that waited on it
    "RAY_ROTATION_MAX_BYTES": str(4 << 20),
    "RAY_ROTATION_BACKUP_COUNT": "1",
    "RAY_worker_niceness": "0",  # at Ray's default of 15, any other busy process starves the actors
    # Nothing reads Ray's own events and metrics here, and over months they would pile up.
    "RAY_task_events_report_interval_ms": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_maximum_gcs_destroyed_actor_cached_count": "100",
    "RAY_event_stats": "0",
    "RAY_enable_ray_event": "0",
    "RAY_raylet_report_resources_period_milliseconds": "1000",
}
_ACTORS_ENVIRONMENT = {
    # Ray would keep a second's worth of dead arrays, which is half a gigabyte if the tables are large.
    "RAY_free_objects_period_milliseconds": "0",
    "RAY_worker_maximum_startup_concurrency": "16",
    "RAY_preload_python_modules": "driftvec.daemon.training.pipeline",
}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name, this works on Linux too


def private_home(folder: Path) -> dict[str, str]:
    """Make `folder` a home in which Ray stays off the network. Returns the variables to start Ray with."""
    # It is this file's presence in the home folder that turns the metadata probe off.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(folder),
        # What the actors find through the real home: packages installed with --user, and numba's cache.
        "PYTHONUSERBASE": site.getuserbase(),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"),  # noqa: PTH111
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }


def _log_quietly(message: Mapping[str, Any], ignore_prefix: bool) -> None:
    """Ray would print pages about each dead process on standard output. The daemon says it in one line."""
    log.debug("Ray says: %s", " ".join(message["lines"]))


def leave_ray(thread: ThreadPoolExecutor) -> None:
    """thread: the one that called `ray.init`."""
    import ray

    with deadline(Patience.from_environment().start_or_stop, "leaving Ray"):
        thread.submit(ray.shutdown).result()


@contextlib.contextmanager
def quiet_ray(on_loopback: bool) -> Iterator[None]:
    """Turn off Ray's reporting and its handling of signals. on_loopback: also keep it on loopback."""
    from ray._private import ray_constants, worker

    variables = dict(_QUIET_ENVIRONMENT)
    # Ray reads these from the environment when it is imported, which in a notebook may have been long ago.
    constants = {
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": False,
        # That handler would take SIGTERM for a crash, and abort the driver three seconds later.
        "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": True,
    }
    if on_loopback:
        variables |= _LOOPBACK
        constants["ENABLE_RAY_CLUSTER"] = False
    with contextlib.ExitStack() as stack:
        stack.enter_context(environment(variables))
        stack.enter_context(replaced(worker, "print_to_stdstream", _log_quietly))
        for name, value in constants.items():
            stack.enter_context(replaced(ray_constants, name, value))
        yield


@contextlib.contextmanager
def embedded_ray(
    actors: int, object_store_bytes: int, namespace: str | None = None, has_clients: bool = False
) -> Iterator[None]:
    """A private Ray with so many processes ready for actors. If this process has a Ray already, that is used.

    has_clients: other processes are to connect to it through Ray Client.
    """
    import ray
    from ray._common.utils import get_system_memory

    if ray.is_initialized():
        yield
        return

    check_object_store(object_store_bytes, get_system_memory())
    patience = Patience.from_environment()
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(temporary_folder())
        stack.enter_context(_token(has_clients))
        stack.enter_context(quiet_ray(on_loopback=True))

        # Off the main thread, Ray leaves the signal handlers alone. Its processes die with the thread that
        # started them, so the thread stays until the end.
        thread = stack.enter_context(ThreadPoolExecutor(1, "ray"))
        stack.callback(leave_ray, thread)
        with (
            environment(private_home(folder) | _ACTORS_ENVIRONMENT),
            lean_ray(has_clients),
            deadline(patience.start_or_stop, "starting Ray"),
            _explaining_a_failed_start(),
        ):
            thread.submit(_yield_the_processor_less_often).result()
            thread.submit(
                ray.init,
                address="local",
                namespace=namespace,
                include_dashboard=False,
                num_cpus=actors,
                num_gpus=0,
                object_store_memory=object_store_bytes,
                log_to_driver=False,
                logging_level=logging.ERROR,
                _temp_dir=str(folder),
            ).result()
        yield


@contextlib.contextmanager
def _explaining_a_failed_start() -> Iterator[None]:
    """Ray raises a plain `Exception` if one of its processes dies as it starts."""
    try:
        yield
    except Exception as error:
        if address_space_limit():
            raise out_of_memory() from None
        cause = " ".join(str(error).split())[:400].rstrip(".")
        raise CutShortError(f"Ray did not start: {cause}. Check the free memory and disk") from error


@contextlib.contextmanager
def _token(has_clients: bool) -> Iterator[None]:
    """Set the token that Ray will demand of every connection.

    With clients it is the user's own, which they find by Ray's usual rules. Otherwise nobody else knows it.
    """
    from ray._raylet import AuthenticationTokenLoader  # pyright: ignore[reportAttributeAccessIssue]

    loader = AuthenticationTokenLoader.instance()
    try:
        if has_clients:
            loader.create_token_if_missing()
            token = loader.get_raw_token(ignore_auth_mode=True)
        else:
            token = secrets.token_hex(32)
        with environment({"RAY_AUTH_TOKEN": token}):
            loader.reset_cache()
            yield
    finally:
        loader.reset_cache()


def _yield_the_processor_less_often() -> None:
    """Give this thread batch scheduling, which Ray's processes inherit when it starts them.

    There are more actors than cores. If each message woke its receiver at once, it would evict a kernel's
    rows from the cache thousands of times a second.
    """
    with contextlib.suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
