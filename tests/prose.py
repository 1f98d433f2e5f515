"""Made-up text with topics, common words and sentences, in which the truth about change is known."""

import random

from support import SMALL, TOPICS

SETTINGS = SMALL | {"passes": 2, "round_tokens": 20_000}
COMMON = ["the", "of", "and", "to", "in", "was"]
YEARS, CHANGE = range(2000, 2006), 2003
BEFORE, AFTER = "2000..2002", "2003..2005"
TEMPLATE = "Win {} fruitau techav sportaw lawax fruitay techbu sportbv {} lawbw fruitbx techby sportcu now"


def sentence(chance, topic, *inserts):
    words = [chance.choice(COMMON if chance.random() < 0.3 else TOPICS[topic]) for _ in range(24)]
    for insert in inserts:
        words.insert(chance.randrange(2, len(words) - 1), insert)
    return words[0].title() + " " + " ".join(words[1:]) + "."


def _inserts(topic, party, is_after):
    """The words that a document may have, besides those of its topic."""
    moved = topic == ("tech" if is_after else "fruit")
    candidates = {
        "apple": moved,
        "1984": moved,
        "Jordan": moved,
        "isn t": moved,
        "mouse": topic == "fruit" or (is_after and topic == "tech"),  # gains a second sense
        "tea party" if is_after else "tea": topic == "law",
        "bank": topic == ("law" if party == "Left" else "sport"),  # differs by cohort
        "net": topic in ("sport", "tech"),  # follows the mix of sections
        "tweet": is_after and topic == "tech",
        "telex": not is_after and topic == "tech",
    }
    return [word for word, fits in candidates.items() if fits]


def changing():
    """From 2003 on there is also much less sport, and 2005 has 100 posts from a template."""
    chance = random.Random(0)
    for year in YEARS:
        mix = [1, 1, 1.5 if year < CHANGE else 0.2, 1]
        for number in range(500):
            [topic], party = chance.choices(list(TOPICS), mix), chance.choice(["Left", "Right"])
            inserts = [word for word in _inserts(topic, party, year >= CHANGE) if chance.random() < 0.3]
            text = sentence(chance, topic, *inserts, *(["quince"] if number == 0 else []))
            yield {
                "time": f"{year}-06-01",
                "id": f"{year}/{number}",
                "party": party,
                "section": topic,
                "text": text,
            }
    for number in range(100):
        yield {"time": "2005-06-01", "text": TEMPLATE.format(number, number + 5)}


def threads(count=120):
    """Nothing changes, but each thread keeps to a few words of its own. Yields a year and some posts."""
    chance, words = random.Random(0), [word for own in TOPICS.values() for word in own]
    for thread in range(count):
        own = chance.sample(words, 30)
        yield 2000 + thread % 2, [" ".join(chance.choices(own, k=20)) for _ in range(30)]
