"""Delivery to a real receiver that refuses, hangs and comes back."""

import re
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftvec.daemon.alerts import receiver as receiver_module
from driftvec.daemon.alerts import webhook as webhook_module
from driftvec.daemon.alerts.message import body
from driftvec.daemon.alerts.receiver import Receiver
from driftvec.daemon.alerts.webhook import Webhook
from driftvec.daemon.monitoring.run_status import RunStatus
from driftvec.daemon.store.alert_log import Alert, AlertLog
from harness import wait_for
from receiver import SECRET, LocalReceiver


def alert(id_=1, word="apple", text="an apple"):
    names = {"slice": "2020-03-01T16:00", "since": "2020-03-01T15:00", "baseline": "2020"}
    return Alert(id=id_, **names, word=word, kind="sense", score=6, words=[], examples=[{"text": text}])


def log_of(last, first=1):
    return AlertLog(totals={"sense": last}, alerts=[alert(id_) for id_ in range(first, last + 1)])


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setattr(webhook_module, "_FIRST_WAIT_SECONDS", 0.01)
    (tmp_path / "scratch").mkdir()

    def open_webhook(url, so_far):
        status = RunStatus()
        return Webhook(tmp_path, Receiver(url), "", status, so_far), status

    return open_webhook


def test_refusals_and_redirects_are_retried_in_order(opened, caplog):
    statuses = iter([500, 302, 404, 200, 429, 204, 200])
    with LocalReceiver(lambda _: next(statuses)) as receiver:
        webhook, status = opened(receiver.url.replace("//", "//me:p%40ss@"), log_of(0))
        webhook.offer(log_of(3))
        webhook.close(60)
    assert receiver.ids == [1, 1, 1, 1, 2, 2, 3]
    assert (status.totals["webhook_failures_total"], status.totals["webhook_delivered_total"]) == (4, 3)
    assert receiver.posts[0].headers["Authorization"] == "Basic bWU6cEBzcw=="
    assert "status 500" in caplog.text and SECRET not in caplog.text


def test_a_receiver_that_hangs_shows_in_the_metrics_and_is_owed_its_alerts_after_a_restart(
    opened, monkeypatch
):
    monkeypatch.setattr(receiver_module, "_TIMEOUT_SECONDS", 0.05)
    released = threading.Event()
    with LocalReceiver(lambda _: released.wait() and 200) as receiver:
        webhook, status = opened(receiver.url, log_of(2))
        webhook.offer(log_of(4))
        wait_for(lambda: status.totals["webhook_failures_total"] and receiver.ids)
        webhook.close(0)
        released.set()
    assert (set(receiver.ids), status.levels["webhook_waiting_alerts"]) == ({3}, 2)

    monkeypatch.setattr(receiver_module, "_TIMEOUT_SECONDS", 60)
    with LocalReceiver() as receiver:
        webhook, status = opened(receiver.url, log_of(6, first=4))
        webhook.close(60)
    assert (receiver.ids, status.totals["webhook_dropped_total"]) == ([4, 5, 6], 1)
    assert status.levels["webhook_waiting_alerts"] == 0


PIECES = ["@channel", "<!here>", "<@U12>", "&lt;", "`", "```", "\n", "\u2028", "\u202e", "[a](b)", "x", " "]
POSTS = st.lists(st.sampled_from(PIECES)).map("".join)


@given(POSTS, POSTS)
def test_a_post_can_neither_mention_anyone_nor_leave_its_code_span(word, text):
    shown = body(alert(word="a" + word, text="a" + text), "")["text"]
    assert not re.search("[@<&\u202e]", shown)
    assert re.fullmatch(r"Alert 1: `[^`\n]+` has been [\w :.-]+\n> `[^`\n]+`", shown)


def test_the_link_escapes_its_word():
    posted = body(alert(word="a&b @c"), "https://example.test/words")
    assert posted["link"] == "https://example.test/words/#word=a%26b%20%40c&slice=2020-03-01T16%3A00&alert=1"
    assert posted["text"].endswith(posted["link"])
