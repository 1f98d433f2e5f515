"""Losing Ray's own processes."""

import sys

import pytest

from harness import Program
from support import SMALL, snapshot_bytes

NOTEBOOK = """
import sys, time
import psutil
from driftvec.daemon import DriftvecError, learn
from driftvec.daemon.training.pipeline import Pipeline

corpus, store, victim = sys.argv[1:]
learn_round = Pipeline.learn

def learn_and_kill(self, number, *others):
    refs = learn_round(self, number, *others)
    if number == 2:
        [process] = [child for child in psutil.Process().children() if child.name() == victim]
        process.kill()
        time.sleep(1)  # so that the watchdog looks before the driver next touches the object store
    return refs

Pipeline.learn = learn_and_kill
try:
    learn(corpus, store, checkpoint_seconds=0, learners=1, **{settings})
except DriftvecError as error:
    print(error.exit_code, error)
Pipeline.learn = learn_round
print(learn(corpus, store, learners=1).slices)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("victim", "name"), [("gcs_server", "Ray's head"), ("raylet", "this machine's raylet")]
)
def test_a_notebook_gets_an_error_and_can_carry_on(learned, corpus, tmp_path, victim, name):
    script = NOTEBOOK.format(settings=SMALL)
    with Program([sys.executable, "-c", script, corpus[0].parent, tmp_path, victim]) as notebook:
        assert notebook.process.wait(200) == 0
        assert f"75 {name} has died" in notebook.log
    assert snapshot_bytes(tmp_path) == snapshot_bytes(learned)
