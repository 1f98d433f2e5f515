"""Write the stores of format version 1 in this folder, and record what their release answers about them.

Run it with a Python in which commit 66dbd07 is installed:

    python tests/promises/format_1/record.py

NAME.zip holds `store/`, the files that it was learned from in `earlier/`, and more text in `later/`.
NAME.json holds the `answers` about that store, and the `later_answers` once it has learned all the rest.
"""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from driftvec.daemon import Timeline

HERE = Path(__file__).absolute().parent
DRIFTVEC = [sys.executable, "-m", "driftvec.daemon"]
SMALL = [
    *("--dim=8", "--max-vocab=100", "--groups=2", "--learners=1", "--round-tokens=700", "--passes=2"),
    *("--subsample=0", "--step-half-life=20000", "--no-progress"),
]
TOPICS = {
    "fruit": ["pear", "plum", "orchard", "ripe", "juice", "harvest", "café", "farmer's", "hand-picked"],
    "tech": ["phone", "chip", "Software", "screen", "battery", "silicon valley", "3D", "e-mail", "U.S."],
    "law": ["court", "judge", "appeal", "jury", "verdict", "statute", "witness", "trial", "lawyer"],
}


def records(year, count, part=0):
    """Lines of JSON, each on one topic. `apple` is a fruit until 2003, and tech from 2004."""
    generator = random.Random(f"{year} {part}")
    for _ in range(count):
        topic = generator.choice(list(TOPICS))
        words = [*TOPICS[topic], "the", "of"] + ["apple"] * 2 * (
            topic == ("fruit" if year < 2004 else "tech")
        )
        text = " ".join(generator.choices(words, k=14)) + "."
        yield json.dumps({"time": f"{year}-{generator.randint(1, 12):02}-15", "text": text}) + "\n"


def write_years(folder, years, count=90, part=0):
    Path(folder).mkdir(exist_ok=True)
    for year in years:
        Path(folder, f"{year}.jsonl").write_text("".join(records(year, count, part)))


def run(*arguments, text=""):
    subprocess.run([*DRIFTVEC, "run", *arguments, "--store=store"], input=text, text=True, check=True)


def skipgram():
    """With graphs, phrases and a bad record. It has two learned bases, and the later text brings a third."""
    write_years("earlier", range(2000, 2009))
    with Path("earlier/2001.jsonl").open("a") as file:
        print('{"time": "never", "text": "a bad record"}', file=file)
    write_years("later", [2008], count=40, part=1)
    write_years("later", range(2009, 2014), count=300)
    Path("phrases.txt").write_text("silicon valley\n")
    run("earlier", *SMALL, "--warm-up-tokens=1000", "--phrases=phrases.txt", "--watch=apple")
    return ["earlier", "later"]


def softmax():
    write_years("earlier", range(2002, 2005))
    write_years("later", range(2004, 2007), part=1)
    run("earlier", *SMALL, "--objective=hs", "--reservoir-tokens=2000")
    return ["earlier", "later"]


def journal():
    """The daemon is killed with lines that it has acknowledged, and that no checkpoint has."""
    run("-", *SMALL, text="".join([*records(2002, 90), *records(2003, 90)]))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    lines = [*records(2003, 30, part=1), *records(2004, 120), *records(2005, 120)]
    command = [*DRIFTVEC, "run", "tcp://{}:{}".format(*address), "--store=store", "--checkpoint-seconds=3600"]
    with subprocess.Popen(command) as daemon, socket.socket() as connection:
        try:
            while connection.connect_ex(address):
                time.sleep(0.1)
            connection.sendall("".join(lines).encode())
            assert f"ok {len(lines)}\n" in connection.makefile()
        finally:
            for process in [*psutil.Process(daemon.pid).children(recursive=True), daemon]:
                process.kill()
    assert Timeline.open("store").status()["documents"] == 180
    return ["-"]


def ask(questions):
    timeline = Timeline.open("store")
    return [
        {"method": method, "arguments": arguments, "answer": getattr(timeline, method)(**arguments)}
        for method, arguments in questions
    ]


def questions_about_the_store():
    first, *_, last = Timeline.open("store").slices
    return [
        ("status", {}),
        ("verify", {}),
        ("vector", {"word": "apple", "at": first}),
        ("vector", {"word": "Café"}),
        ("similar", {"word": "apple", "at": first, "k": 4}),
        ("similar", {"positive": ["apple", "court"], "negative": ["pear"], "k": 4}),
        ("align", {"word": "apple", "from_": first, "to": last, "k": 4}),
        ("similarity", {"word": "apple", "other": "phone"}),
        ("history", {"word": "apple", "k": 3}),
        ("trending", {"k": 3}),
        ("drift", {"score": "context", "k": 3}),
        ("drift", {"from_": first, "to": last, "score": "context", "all": True}),
    ]


def questions_about_later_learning(open_slice):
    timeline = Timeline.open("store")
    words = ["apple", *(row["word"] for row in timeline.similar("apple", k=100))]
    return [
        ("status", {}),
        ("vector", {"word": "apple", "at": open_slice}),
        *(("vector", {"word": word}) for word in sorted(words)),
        ("drift", {"from_": "2003", "to": "latest", "score": "context", "k": 1}),
    ]


def record(make_store):
    name = make_store.__name__
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sources = make_store()
        assert Path("store/manifest").read_bytes()[8] == 1, "this Python does not have the release"
        shutil.make_archive(str(HERE / name), "zip")
        answers = ask(questions_about_the_store())
        open_slice = Timeline.open("store").slices[-1]
        run(*sources, "--no-progress")
        later_answers = ask(questions_about_later_learning(open_slice))
    sections = {"answers": answers, "later_answers": later_answers}
    text = f'{{"sources": {json.dumps(sources)}'
    for section, rows in sections.items():
        lines = ",\n".join(json.dumps(row, default=np.ndarray.tolist) for row in rows)
        text += f',\n"{section}": [\n{lines}\n]'
    (HERE / f"{name}.json").write_text(text + "}\n")


if __name__ == "__main__":
    for make_store in (skipgram, softmax, journal):
        record(make_store)
