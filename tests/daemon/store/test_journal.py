"""The journal after a crash, and after damage."""

import contextlib
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftvec.daemon.errors import DriftvecError
from driftvec.daemon.store import journal
from driftvec.daemon.store.journal import Journal
from driftvec.daemon.store.journal_format import SEGMENT_HEADER, Line, encode

LINES = [Line(number, 1.7e9, False, b"line %03d" % number) for number in range(1, 101)]
RECORD_BYTES = len(encode(LINES[0]))


def write(store, lines):
    with contextlib.closing(Journal(store, 0)) as log:
        assert log.append(lines)
    return journal.segments(store)[-1]


def reopen_and_read(store):
    lines = []
    with contextlib.closing(Journal(store, 0)) as log:
        while log.unread_bytes:
            lines += [line for _, line in log.read(500, 0)]
    return lines


def flip(path, byte, bit):
    data = bytearray(path.read_bytes())
    data[byte] ^= 1 << bit
    path.write_bytes(data)


def test_a_flipped_bit_is_reported_and_costs_one_line_of_a_hundred(tmp_path, caplog):
    flip(write(tmp_path, LINES), len(SEGMENT_HEADER) + 3 * RECORD_BYTES - 1, 0)
    report = ["journal/00000000000000000000.journal is damaged: the 33 bytes from byte 78 cannot be learned"]
    assert journal.problems(tmp_path) == report
    Journal(tmp_path, 0).close()
    assert caplog.messages == report
    assert reopen_and_read(tmp_path) == LINES[:2] + LINES[3:]
    assert journal.problems(tmp_path) == report


def test_any_flipped_bit_is_reported_and_costs_at_most_its_own_line(tmp_path):
    lines = LINES[:2]
    for byte in range(len(SEGMENT_HEADER) + 2 * RECORD_BYTES):
        store = tmp_path / str(byte)
        store.mkdir()
        path = write(store, lines)
        for bit in range(8):
            flip(path, byte, bit)
            assert len(journal.problems(store)) == 1, (byte, bit)
            flip(path, byte, bit)
        flip(path, byte, byte % 8)
        hit = (byte - len(SEGMENT_HEADER)) // RECORD_BYTES
        assert reopen_and_read(store) == [line for place, line in enumerate(lines) if place != hit]


@given(st.integers(0, 100 * RECORD_BYTES - 1), st.binary(min_size=1, max_size=200))
def test_the_lines_on_both_sides_of_overwritten_bytes_are_kept(tmp_path_factory, start, noise):
    store = tmp_path_factory.mktemp("journal")
    path = write(store, LINES)
    body = bytearray(path.read_bytes().removeprefix(SEGMENT_HEADER))
    body[start : start + len(noise)] = noise
    path.write_bytes(SEGMENT_HEADER + body)
    assert reopen_and_read(store) == [line for line in LINES if encode(line) in body]


@pytest.mark.parametrize("zeros", [0, 4096])
@pytest.mark.parametrize("cut", [2, 8, 20, RECORD_BYTES - 1, RECORD_BYTES])
def test_an_unfinished_write_is_cut_off_and_is_no_damage(tmp_path, cut, zeros):
    path = write(tmp_path, LINES[:2])
    path.write_bytes(path.read_bytes()[:-cut] + bytes(zeros))
    assert journal.problems(tmp_path) == []
    write(tmp_path, LINES[2:3])
    assert reopen_and_read(tmp_path) == [LINES[0], LINES[2]]
    assert journal.problems(tmp_path) == []


@pytest.mark.parametrize("loss", ["end", "whole"])
def test_what_an_earlier_segment_lacks_is_reported_and_the_rest_is_read(tmp_path, loss):
    _, middle, _ = (write(tmp_path, LINES[start : start + 2]) for start in (0, 2, 4))
    if loss == "end":
        middle.write_bytes(middle.read_bytes()[:-RECORD_BYTES])
    else:
        middle.unlink()
    [problem] = journal.problems(tmp_path)
    assert "missing" in problem
    assert [line.number for line in reopen_and_read(tmp_path)] == {
        "end": [1, 2, 3, 5, 6],
        "whole": [1, 2, 5, 6],
    }[loss]


def test_a_journal_of_a_later_version_is_refused_and_left_alone(tmp_path):
    path = write(tmp_path, LINES)
    later = path.read_bytes().replace(b"DRIFTLOG\x01", b"DRIFTLOG\x02")
    path.write_bytes(later)
    with pytest.raises(DriftvecError, match="Upgrade driftvec"):
        Journal(tmp_path, 0)
    assert path.read_bytes() == later


def test_a_journal_that_is_being_written_and_trimmed_has_no_problems(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "SEGMENT_BYTES", 50_000)

    def work():
        with contextlib.closing(Journal(tmp_path, 0)) as log:
            for _ in range(150):
                log.append([Line(1, 0, False, b"x" * 9000)] * 2)
                for offset, _ in log.read(1 << 20, 0):
                    log.trim(offset - 200_000)

    daemon = threading.Thread(target=work)
    daemon.start()
    found = []
    while daemon.is_alive():
        found += journal.problems(tmp_path)
    assert found + journal.problems(tmp_path) == []
