"""Whether a run will raise alerts, and whether its options for them make sense."""

import logging

from ...actors.shared.settings import Settings
from ..config.options import Options
from ..errors import DriftvecError
from .look import LEAST_BASELINE_SLICES
from .receiver import Receiver, check_url

log = logging.getLogger(__name__)

# A baseline, the slice that has closed, and the open one.
_LEAST_SNAPSHOTS = LEAST_BASELINE_SLICES + 2


def will_raise_alerts(options: Options, settings: Settings, is_live: bool) -> bool:
    """It is an error if --webhook was given and could never be called."""
    if options.public_url:
        check_url(options.public_url, "--public-url")
    obstacle = _obstacle(options, settings, is_live)
    if obstacle and options.webhook:
        raise DriftvecError(f"--webhook would get no alerts: {obstacle}")
    if is_live and Receiver.named_by(options.webhook) and obstacle:
        log.warning("The webhook will get no alerts: %s", obstacle)
    return not obstacle


def _obstacle(options: Options, settings: Settings, is_live: bool) -> str:
    if not is_live:
        return "only a live source raises them. Add one, such as - for standard input"
    if not options.alerts:
        return "--no-alerts turns them off"
    if not settings.examples:
        return "they are found in the concordance, and a store made with --no-examples has none"
    if 0 < options.keep_snapshots < _LEAST_SNAPSHOTS:
        return f"they need --keep-snapshots {_LEAST_SNAPSHOTS} or more"
    return ""
