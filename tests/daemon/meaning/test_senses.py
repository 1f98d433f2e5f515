"""Senses, their shares and intervals, the sense of each use, and labels. `prose.py` has the truth."""

import csv
import io
import json
import random
from collections import Counter

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

import prose
import without_ray
from driftvec.daemon import DriftvecError, Timeline, learn
from driftvec.daemon.interfaces.catalogue import QUESTIONS
from driftvec.daemon.interfaces.cli import driftvec
from driftvec.daemon.interfaces.http.parameters import arguments_from
from driftvec.kernels import senses as kernels
from driftvec.kernels.simd import NARROW
from support import TOPICS

QUICK = prose.SETTINGS | {"passes": 1, "keep_field": ["section", "party"], "id_field": "id"}
AWKWARD = [
    '=Bank, "so" they say;\n-the bank\tand the BANK’s bank.',
    "水" * 1500 + " bank " + "水" * 1500,
    "  \n a bank of quince",
]


def records():
    """*Bank* has three senses. That of sport begins in 2002, and law has most of the text from then on."""
    chance = random.Random(0)
    for year in range(2000, 2004):
        for number in range(400):
            [topic] = chance.choices(
                list(TOPICS), [4 if own == "law" and year > 2001 else 1 for own in TOPICS]
            )
            has_bank = topic in ("law", "fruit") or (topic == "sport" and year > 2001)
            text = prose.sentence(chance, topic, *["bank"] * (has_bank * chance.choice([0, 1, 1, 2])))
            party = chance.choice(["Left", "Right"])
            yield {"time": year, "id": f"{year}/{number}", "text": text, "section": topic, "party": party}
    for number, topic in enumerate(["sport", "tech"] * 9):
        text = prose.sentence(chance, topic, "pitch")
        yield {"time": 2003, "id": f"rare/{number}", "text": text, "section": topic, "party": "Left"}
    for number, text in enumerate(AWKWARD):
        yield {"time": 2004, "id": f"odd/{number}", "text": text, "section": "law", "party": "Left"}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("senses") / "store"
    with pytest.MonkeyPatch.context() as patch:
        without_ray.replace_ray(patch)
        learn(records(), path, **QUICK)
    return path


@pytest.fixture(scope="module")
def timeline(store):
    return Timeline.open(store)


@pytest.fixture(scope="module")
def uses(timeline):
    return timeline.uses("bank", all=True)


def section(use):
    return use["fields"]["section"]


def by_section(senses):
    return {section(sense["examples"][0]): sense for sense in senses}


def test_the_senses_are_found_and_a_gained_one_is_absent_before_it_began(timeline):
    senses = by_section(timeline.senses("Bank"))
    assert {topic: sense["sense"] for topic, sense in senses.items()} == {"law": 1, "fruit": 2, "sport": 3}
    for topic, sense in senses.items():
        assert len(set(sense["words"]) & set(TOPICS[topic])) >= 6
        assert list(map(section, sense["examples"])) == [topic] * 3
        for year in range(2000, 2004):
            truth = [own["section"] for own in records() if own["time"] == year and " bank " in own["text"]]
            share = truth.count(topic) / len(truth)
            assert sense["shares"][str(year)] == pytest.approx(share, abs=0.02)
            assert sense["low"][str(year)] <= share <= sense["high"][str(year)]
    assert senses["sport"]["counts"]["2000"] == senses["sport"]["counts"]["2001"] == 0


def test_a_word_of_one_topic_has_one_sense_and_a_rare_word_says_why(timeline, caplog):
    assert [len(timeline.senses(word)) for word in TOPICS["tech"][:5]] == [1] * 5
    [sense] = timeline.senses("quince")
    assert sense["uses"] == 1 and "too few" in caplog.text
    # One use is not as sure as hundreds.
    assert sense["low"]["2004"] < 0.25 and timeline.senses(TOPICS["law"][0])[0]["low"]["2003"] > 0.9


def test_a_word_keeps_one_sense_when_all_the_text_changes_its_subject(tmp_path, no_ray):
    chance = random.Random(0)

    def text(year):
        topic = chance.choice(["sport", "tech"])
        of_its_time = chance.sample(TOPICS["fruit" if year == 2000 else "law"], 14)
        return prose.sentence(chance, topic, *of_its_time, *["goal"] * (topic == "sport"))

    texts = [(year, text(year)) for year in (2000, 2001) for _ in range(300)]
    assert len(learn(texts, tmp_path / "store", **prose.SETTINGS | {"passes": 1}).senses("goal")) == 1


def test_senses_depend_on_neither_the_seed_nor_a_greater_k(timeline, tmp_path, no_ray):
    senses = timeline.senses("bank")
    other = learn(records(), tmp_path / "store", **QUICK | {"seed": 5})
    assert other.senses("bank") == timeline.senses("bank", k=3) == timeline.senses("bank", k=20) == senses
    # A smaller k merges whole senses.
    sizes, fewer = [sense["uses"] for sense in senses], [own["uses"] for own in timeline.senses("bank", k=2)]
    assert len(fewer) == 2 and sum(fewer) == sum(sizes) and set(fewer) & set(sizes)


def test_the_rows_of_uses_add_up_to_the_counts_and_shares_of_senses(timeline, uses):
    counts, in_document = (
        Counter((use["sense"], use["slice"]) for use in uses),
        Counter(use["id"] for use in uses),
    )
    assert len(uses) == sum(own["text"].split().count("bank") for own in records() if own["time"] < 2004) + 5
    for sense in timeline.senses("bank"):
        own = [use for use in uses if use["sense"] == sense["sense"]]
        assert timeline.uses("bank", all=True, sense=sense["sense"]) == own
        for name, count in sense["counts"].items():
            assert counts[sense["sense"], name] == count
            documents = len({use["id"] for use in uses if use["slice"] == name})
            share = sum(1 / in_document[use["id"]] for use in own if use["slice"] == name) / documents
            assert sense["shares"][name] == pytest.approx(share, abs=0.02)
    some = timeline.uses("bank", span=2003, sense=3, k=4, where="party=Left")
    assert len({use["id"] for use in some}) == 4 and set(map(section, some)) == {"sport"}
    with pytest.raises(DriftvecError, match="no sense 4 of 'bank': it has 3"):
        timeline.uses("bank", sense=4)


def uses_as_csv(store):
    return CliRunner().invoke(driftvec, ["uses", "bank", "--all", "--csv", "--store", str(store)]).stdout


def test_offsets_are_those_of_the_text_as_json_and_csv_give_it(store, uses):
    for rows in (uses, list(csv.DictReader(io.StringIO(uses_as_csv(store))))):
        assert {row["text"][int(row["start"]) : int(row["end"])].lower() for row in rows} == {"bank"}
        assert len({(row["id"], row["start"]) for row in rows}) == len(uses)


def test_a_span_or_a_cohort_keeps_the_senses_numbers_and_adjust_evens_out_the_mix(timeline):
    [sport] = timeline.senses("bank", span="2002..2003", where="section=sport")
    assert sport["sense"] == 3 and sport["shares"] == {"2002": 1, "2003": 1}
    for adjust, is_even in (([], False), (["section", "party"], True)):
        senses = by_section(timeline.senses("bank", span="2000..2003", adjust=adjust))
        odds = [senses["law"]["shares"][year] / senses["fruit"]["shares"][year] for year in ("2001", "2003")]
        assert (odds[1] / odds[0] < 1.5) == is_even


def labelled(uses, labels, count=3):
    """Label a few uses from each of some sections."""
    return [
        use | {"label": label}
        for topic, label in labels.items()
        for use in [use for use in uses if section(use) == topic][:count]
    ]


def test_labels_name_and_merge_senses_and_leave_the_others(timeline, uses):
    sizes = {topic: sense["uses"] for topic, sense in by_section(timeline.senses("bank")).items()}
    named = timeline.senses("bank", labels=labelled(uses, {"sport": "tilt"}))
    assert [sense["label"] for sense in named] == [None, None, "tilt"]
    assert named[2]["uses"] == pytest.approx(sizes["sport"], abs=2)
    merged = timeline.senses("bank", labels=labelled(uses, {"sport": "Slope", "fruit": "ｓlope. "}))
    assert [sense["label"] for sense in merged] == [None, "Slope"]
    assert merged[1]["uses"] == pytest.approx(sizes["sport"] + sizes["fruit"], abs=2)


def test_labels_split_a_sense_and_correct_a_use(timeline):
    uses = timeline.uses("pitch", all=True)
    assert {use["sense"] for use in uses} == {1}  # It is too rare to be split without help.
    given = labelled(uses, {"sport": "sport", "tech": "tech"}, count=2)
    assert [use["label"] for use in timeline.uses("pitch", all=True, labels=given)] == list(
        map(section, uses)
    )
    corrected = timeline.uses("pitch", all=True, labels=[*given, uses[-1] | {"label": "sport"}])[-1]
    assert (section(corrected), corrected["label"], corrected["probability"]) == ("tech", "sport", 1)


@pytest.mark.parametrize(
    "name", ["labels.csv", "semicolons.csv", "unicode.txt", "labels.xlsx", "labels.json"]
)
def test_labels_come_back_from_a_spreadsheet(store, timeline, uses, tmp_path, name):
    rows, path = list(csv.DictReader(io.StringIO(uses_as_csv(store)))), tmp_path / name
    # The last five are the awkward ones, of which three share a passage.
    labels = {0: "Flußufer", 1: "Flußufer", -5: "2", -4: "Flußufer", -2: "2", -1: "2"}
    for index, label in labels.items():
        rows[index] |= {"label": label, "slice": "01/01/2000", "id": "1E+5"}
    table = [["My labels"], [], [column.title() for column in rows[0]], *(list(row.values()) for row in rows)]
    if name.endswith("xlsx"):
        workbook = openpyxl.Workbook()
        for row in table:
            workbook.active.append([int(cell) if cell.isdigit() else cell for cell in row])
        workbook.save(path)
    elif name.endswith("json"):
        path.write_text(json.dumps(rows, indent=2))
    else:
        separator, encoding = {"l": (",", "utf-8"), "s": (";", "utf-8-sig"), "u": ("\t", "utf-16")}[name[0]]
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=separator).writerows(table)
    found = timeline.uses("bank", all=True, labels=path)
    assert {index: found[index]["label"] for index in labels} == labels
    assert found == timeline.uses(
        "bank", all=True, labels=[uses[at] | {"label": own} for at, own in labels.items()]
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,sense\na bank of quince,1\n", "no header with the columns 'text' and 'label'"),
        ("text,label\na bank of quince,\n", "no row of .* has a label"),
        ("text,label\na bank of quince,a\na bank of pears,b\n", "line 3 of .* is no use of 'bank'"),
        ("text,label\na bank of quince,a\nA bank of quince,b\n", "line 2 .* and line 3 .* two labels"),
        ("text,start,label\na bank of quince,two,a\n", "start in line 2"),
        ("text,label\n,a\n", "line 2 .* no text"),
        ("text,label\na bank of quince,caf\udce9\n", "not in UTF-8"),
        ("text,label\n" + "".join(f"bank,{number}\n" for number in range(21)), "at most 20"),
    ],
)
def test_a_mistake_in_the_labels_is_named(timeline, tmp_path, content, message):
    (tmp_path / "labels.csv").write_text(content, errors="surrogateescape")
    with pytest.raises(DriftvecError, match=message) as refusal:
        timeline.senses("bank", labels=tmp_path / "labels.csv")
    assert "--" not in str(refusal.value).replace(str(tmp_path), "")


def test_http_names_no_file_of_labels():
    with pytest.raises(DriftvecError, match="no parameter 'labels'"):
        arguments_from([("word", "bank"), ("labels", "labels.csv")], QUESTIONS["senses"])


def test_a_window_leaves_out_the_word_itself_and_all_beyond_its_text():
    chance = np.random.default_rng(0)
    tokens, word_ids = chance.integers(5, size=30).astype(np.uint16), chance.permutation(5).astype(np.int32)
    positions, distances = np.arange(30), np.array([-3, -1, 1, 2])
    starts = positions // 10 * 10
    expected = [
        [
            word_ids[tokens[at]] if at // 10 == use // 10 and tokens[at] != tokens[use] else 9
            for at in use + distances
        ]
        for use in positions
    ]
    assert (
        kernels.words_around(tokens, word_ids, positions, distances, starts, starts + 10, 9).tolist()
        == expected
    )


def test_the_kernels_agree_with_plain_sums():
    chance = np.random.default_rng(0)
    windows, closeness = chance.integers(9, size=(20, 6), dtype=np.int32), chance.random(6, np.float32)
    presence = (np.eye(9)[windows] * closeness[:, None]).sum(axis=1)
    weights, vectors = chance.random(20), chance.random((9, 16), np.float32)
    assert np.allclose(
        kernels.presence_sums(windows, closeness, weights, 9), weights @ [presence, presence**2]
    )
    lifts = chance.random(9, np.float32)
    sums = kernels.sum_vectors(windows, closeness, lifts, vectors, NARROW)
    assert np.allclose(sums, presence * lifts @ vectors)
    bags, columns = np.sqrt(presence) * vectors[:, 0], np.array([1, 0, 2] + [-1] * 6, np.int32)
    bags /= np.linalg.norm(bags, axis=1, keepdims=True)
    assert np.allclose(
        kernels.bags_of_words(windows, closeness, vectors[:, 0].copy(), columns, 3), bags[:, [1, 0, 2]]
    )

    counts, expected = np.zeros((9, 5), np.float32), np.zeros((9, 9))
    kernels.count_pairs(windows.ravel(), np.arange(0, 121, 6), 3, counts)
    nearness = np.maximum(1 - np.abs(np.subtract.outer(range(6), range(6))) / 4, 0)
    for passage in windows:
        np.add.at(expected, np.ix_(passage, passage), nearness)
    assert np.allclose(counts, (expected * (1 - np.eye(9)))[:, :5])

    counts, follows = np.zeros((8, 2, 5), np.float32), np.zeros((9, 9))
    kernels.count_neighbours(windows.ravel() - 1, counts)  # The word 0 has no row.
    np.add.at(follows, (windows.ravel()[1:], windows.ravel()[:-1]), 1)
    assert (counts[:, 0] == follows[1:, 1:6]).all() and (counts[:, 1] == follows.T[1:, 1:6]).all()
