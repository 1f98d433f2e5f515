"""Records in lists, text in parts, Spark's CSV, workbooks, partitions, and tables from Python."""

import csv
import io
import json
import tempfile
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftvec.actors.shared.tokenizer import Tokenizer
from driftvec.daemon.config.options import Options
from driftvec.daemon.errors import DriftvecError
from driftvec.daemon.sources.files import csv_rows, lines
from driftvec.daemon.sources.resolving import resolve
from reading import Reader

CLEAN = [("2000", "café"), ("2001", "two")]
RECORDS = [{"time": when, "text": text} for when, text in CLEAN]
ONE, TWO = RECORDS


def json_lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def texts(folder, name, content, **options):
    (folder / name).write_text(content)
    return [text for _, text in Reader()(folder / name, **options)]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (json.dumps({"name": "chat", "members": [{"id": 1}], "messages": RECORDS}, indent=1), {}),
        (json.dumps({"history": {"items": RECORDS}}), {"records": "History.Items"}),
        (json.dumps({"chats": {"list": [{"messages": [ONE]}, {"messages": [TWO]}]}}, indent=1), {}),
        (json.dumps({"a": RECORDS, "b": RECORDS}, indent=1), {"records": "$.b[*]"}),
        (json.dumps([{"data": [ONE]}, {"data": []}, {"data": [TWO]}]), {}),
        (json_lines({"data": [ONE], "includes": {"posts": RECORDS}}, {"data": [TWO]}), {}),
        (json_lines({"data": RECORDS}), {"text_field": "data.text", "time_field": "data.time"}),
        (json_lines({"time": 2024, "data": RECORDS}), {"records": "data"}),
        (json_lines([ONE], [TWO]), {}),
        ("[\n" + json_lines(ONE, TWO | {"score": float("nan")}).replace("\n", ",\n") + "]\n", {}),
        (json.dumps(ONE, indent=2) + "\n" + json.dumps(TWO, indent=2), {}),
        ('{"name": "chat",\n "messages": ' + json.dumps(RECORDS) + "}", {}),
    ],
)
def test_records_are_found_in_their_list(tmp_path, content, options):
    (tmp_path / "a.json").write_text(content)
    read = Reader()
    assert (read(tmp_path, **options) + read(tmp_path, **options), read.rejects) == (CLEAN, [])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (json_lines({"posts": RECORDS, "comments": RECORDS}), {}, "'posts' and 'comments'; --records"),
        (
            json_lines({"posts": RECORDS}),
            {"records": "data"},
            r"no list of records at 'data' \(its lists: posts",
        ),
        (json_lines({"posts": RECORDS}), {"time_field": "date"}, "no value for 'date'.*time, text"),
        (json.dumps({"posts": RECORDS}, indent=1)[:-20], {}, "cannot be read as JSON, at line 9"),
        ("[\n" + "[" * 100_000, {}, "nested too deeply"),
    ],
    ids=["two lists", "no such list", "no such field", "cut short", "deep"],
)
def test_a_list_that_cannot_be_read_is_refused_with_its_cause(tmp_path, content, options, message):
    with pytest.raises(DriftvecError, match=message):
        texts(tmp_path, "a.json", content, **options)


def test_pages_that_are_appended_give_only_their_own_records(tmp_path):
    file, read = tmp_path / "a.jsonl", Reader()
    file.write_text(json_lines({"data": RECORDS}) + '{"data": [{"time": 20')
    assert read(file) == CLEAN
    file.write_text(file.read_text() + '01, "text": "three"}, {"time": 2001, "text": "four"}]}\n')
    assert [text for _, text in read(file)] == ["three", "four"]


def test_a_file_cannot_be_read_again_for_another_list(tmp_path):
    (tmp_path / "a.json").write_text(json_lines({"posts": RECORDS, "comments": RECORDS * 2}))
    read = Reader()
    read(tmp_path, records="posts")
    with pytest.raises(DriftvecError, match="another --records"):
        read(tmp_path, records="comments")


def test_a_post_without_text_does_not_make_its_replies_the_records(tmp_path):
    content = json_lines({"time": 2000, "replies": RECORDS}, TWO)
    assert texts(tmp_path, "a.jsonl", content) == ["two"]


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        (["it is un", {"type": "bold", "text": "believ"}, "able"], "it is unbelievable"),
        ([{"text": "see "}, {"text": "this"}, {"text": "!"}], "see this!"),
        ([{"text": "one"}, {"type": "image"}, {"text": "two"}], "one two"),
        (["one", "two"], "one two"),
    ],
)
def test_text_in_parts_is_joined(tmp_path, parts, text):
    assert texts(tmp_path, "a.jsonl", json_lines({"time": 2000, "text": parts})) == [text]


def test_several_text_fields_are_joined_in_their_order_and_any_may_be_empty(tmp_path, caplog):
    rows = [("A", "a"), ("B", ""), (None, "c"), ("", " "), ("D", "[removed]")]
    content = json_lines(*({"time": 2000, "title": title, "body": body} for title, body in rows))
    options = {"text_field": ("title", "body"), "where": ("body!=[Removed]",)}
    assert texts(tmp_path, "a.jsonl", content, **options) == ["A\n\na", "B", "c"]
    assert not caplog.text
    assert texts(tmp_path, "a.csv", "time,body\n2000,a", **options) == ["a"]
    assert "No record has the field 'title'" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", rb'{"time": 2000, "text": "cut \ud83d"}'),
        ("a.jsonl", rb'{"time": 2000, "text": "cut \udc9c"}'),
        ("a.json", rb'[{"time": 2000, "text": "cut \uDC9C"}]'),
        ("a.csv", b"time,text\n2000,cut \xed\xa0\xbd"),
        ("a.csv", b"time,text\n2000,cut \xf0\x9f\x98"),
    ],
)
def test_half_an_emoji_costs_no_post(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert Reader()(tmp_path) == [("2000", "cut \ufffd")]


@given(st.lists(st.text('a ,"\n', max_size=8).map(lambda text: f'x"{text}'), min_size=1, max_size=5))
def test_any_cell_that_spark_writes_comes_back(wanted):
    rows = ['2000,"{}",1\n'.format(text.replace('"', '\\"')) for text in wanted]
    with tempfile.TemporaryDirectory() as folder:
        assert texts(Path(folder), "a.csv", "".join(["time,text,n\n", *rows])) == wanted


def test_a_backslash_before_a_closing_quote_is_no_escape(tmp_path):
    content = 'time,text\n2000,"in C:\\"\n2000,"say \\"no\\" to \\\\"\n2000,"a ""b"" \\"\n'
    assert texts(tmp_path, "a.csv", content) == ["in C:\\", 'say "no" to \\', 'a "b" \\']


@given(st.lists(st.text('a,"\n', max_size=30).map(lambda text: f"x{text}"), min_size=1, max_size=4))
def test_long_cells_come_back_and_keep_the_numbers_of_later_lines(wanted):
    content = io.StringIO()
    rows = [("time", "text", "note"), *((2000, text, text) for text in wanted), ("soon", "x", "")]
    csv.writer(content, lineterminator="\n").writerows(rows)
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setattr(csv_rows, "_LONG_CELL_LINES", 2)
        patch.setattr(csv_rows, "BLOCK", 5)
        Path(folder, "a.csv").write_text(content.getvalue())
        read = Reader()
        assert [text for _, text in read(folder)] == wanted
        assert [reject.line for reject in read.rejects] == [content.getvalue().count("\n")]


def test_a_cell_past_the_limit_is_refused_but_a_stray_quote_before_many_rows_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_RECORD", 20_000)
    monkeypatch.setattr(lines, "_LINES_AT_ONCE", 20)
    with pytest.raises(DriftvecError, match=r"from line 2: .* longer than 20,000 characters"):
        texts(tmp_path, "a.csv", 'time,text\n2000,"' + "so, so\n" * 5000 + '"\n')
    assert len(texts(tmp_path, "b.csv", 'time,text\n2000,"open\n' + "2000,row\n" * 5000)) == 5000


def test_a_long_text_whose_quote_is_never_closed_is_refused(tmp_path):
    with pytest.raises(DriftvecError, match="from line 2: its quote is never closed"):
        texts(tmp_path, "a.csv", 'time,text\n2000,"' + "so, so\n" * 200_000)


def save_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)


@pytest.mark.parametrize(
    "times", [(2000, 2001), (date(2000, 5, 1), datetime(2001, 5, 1, 9)), ("2000", "May 2001")]
)
def test_a_workbook_reads_as_its_clean_twin(tmp_path, times):
    save_workbook(
        tmp_path / "a.xlsx",
        notes=[["about this file"]],
        first=[[], [None, "My letters"], [None, " Text ", "TIME"], [], [None, "café", times[0]]],
        second=[["time", "text"], [times[1], "two"], ["soon", "bad"]],
    )
    (tmp_path / "~$a.xlsx").write_text("the lock of an open workbook")
    read = Reader()
    assert read(tmp_path) + read(tmp_path) == CLEAN
    assert [reject.line for reject in read.rejects] == [1 + 5 + 3]


def test_a_workbook_beside_its_csv_or_of_notes_does_not_spoil_a_folder(tmp_path):
    (tmp_path / "a.csv").write_text("time,text\n2000,café\n2001,two\n")
    save_workbook(tmp_path / "a.xlsx", sheet=[["time", "text"], *CLEAN])
    save_workbook(tmp_path / "notes.xlsx", sheet=[["who", "what"]])
    assert Reader()(tmp_path) == CLEAN
    with pytest.raises(DriftvecError, match=r"'who,what'.*--text-field"):
        Reader()(tmp_path / "notes.xlsx")


def test_a_workbook_is_a_copy_only_by_its_content(tmp_path):
    (tmp_path / "2000.txt").write_text("one\ntwo\nthree\n")
    save_workbook(tmp_path / "2000.xlsx", sheet=[["time", "text"], [2000, "other"]])
    assert [text.strip() for _, text in Reader()(tmp_path)] == ["one", "two", "three", "other"]
    rows = [[2000, text] for text in ("one", "two", "edited")]
    save_workbook(tmp_path / "2000.xlsx", sheet=[["time", "text"], *rows])
    with pytest.raises(DriftvecError, match="has 3 texts, and 2 of them are also in"):
        Reader()(tmp_path)


def test_the_rows_of_a_sheet_with_a_renamed_column_are_set_aside(tmp_path):
    save_workbook(tmp_path / "a.xlsx", old=[["time", "text"], *CLEAN], new=[["time", "body"], [2002, "x"]])
    read = Reader()
    assert read(tmp_path) == CLEAN
    assert ["its sheet 'new'" in reject.reason for reject in read.rejects] == [True, True]


def test_a_workbook_that_would_not_fit_in_memory_is_refused(tmp_path, monkeypatch):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = "x"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(DriftvecError, match="1,048,576 rows and 16,384 columns"):
        Reader()(tmp_path)
    monkeypatch.setattr(lines, "MAX_RECORD", 1 << 20)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", "<t>" + "x" * (3 << 20) + "</t>")
    with pytest.raises(DriftvecError, match="longer than"):
        Reader()(tmp_path)


def test_an_odd_value_in_parquet_costs_at_most_its_own_row(tmp_path):
    far = pa.array([2**62, 0, 0, 0], pa.timestamp("ms"))
    columns = {
        "time": pa.array([950_000_000, 990_000_000, 950_000_000, 2**50], pa.timestamp("s")),
        "text": pa.array(["café".encode(), b"two", b"caf\xe9", b"x"]).view(pa.string()),
        "other": far,
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    read = Reader()
    assert read(tmp_path) == CLEAN
    assert [(reject.line, reject.kind) for reject in read.rejects] == [(3, "undecodable"), (4, "bad_time")]
    with pytest.raises(DriftvecError, match="its fields: time, text, other"):
        Reader()(tmp_path, text_field="body")


def test_sparks_timestamps_keep_early_years(tmp_path):
    table = pa.table({"time": [datetime(1600, 5, 1)], "text": ["old"]})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert Reader()(tmp_path) == [("1600", "old")]


@pytest.mark.parametrize("pattern", ["", "**/*.parquet", "*"])
def test_partitions_give_fields_and_other_programs_files_are_left_out(tmp_path, pattern):
    folders = ["year=2019/month=3/by=A%20B", "year=2020/month=4/by=A%20B", "year=2020/month=5/by=C"]
    for folder in (*folders, "_temporary/0/year=2021/month=1/by=A%20B"):
        (tmp_path / folder).mkdir(parents=True)
        pq.write_table(pa.table({"text": ["same"]}), tmp_path / folder / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    read = Reader("1mo")
    assert read(tmp_path / pattern, time_field="year", where=("by=a b",)) == [
        ("2019-03", "same"),
        ("2020-04", "same"),
    ]
    assert read.rejects == []


def test_scanned_lines_are_joined_where_a_word_is_broken_or_by_paragraph(tmp_path):
    (tmp_path / "1900.txt").write_text("the rail-\nway has\ncome -\nat last\n\nso¬\n")
    read = Reader()
    read.tokenizer = Tokenizer(cleans=True)
    assert [text for _, text in read(tmp_path)] == ["the rail-\nway has\n", "come -\n", "at last\n", "so¬\n"]
    assert [text.count("\n") for _, text in Reader()(tmp_path, format="paragraphs")] == [4, 1]
    with pytest.raises(DriftvecError, match="another --records or --format"):
        read(tmp_path, format="paragraphs")


COLUMNS = {"Year": [2000, 2001, None, 2001], "body": ["café", "two", "undated", None]}
DAYS = pd.to_datetime(["2000-05-01", "2001-05-01", None, "2001-05-01"])


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(COLUMNS | {"odd": [object(), {1}, b"\xff", pd.NA]}),
        pd.DataFrame(COLUMNS).convert_dtypes().set_index("Year"),
        pd.DataFrame(COLUMNS | {"Year": DAYS.tz_localize("UTC")}),
        pd.DataFrame(COLUMNS | {"Year": DAYS.to_period("Q")}),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).with_columns(pl.date("Year", 5, 1).alias("Year")).lazy(),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
        COLUMNS,
        pd.DataFrame(COLUMNS).to_dict("records"),
    ],
    ids=lambda table: type(table).__name__,
)
def test_a_table_or_dicts_from_python_read_as_a_file_would(tmp_path, table):
    (path,) = resolve(table, Options(), tmp_path, None).paths
    read = Reader()
    assert read(path, format="jsonl", time_field="year", text_field="body") == CLEAN
    assert [reject.kind for reject in read.rejects] == ["bad_time", "no_text"]
    assert "0x" not in path.read_text()
