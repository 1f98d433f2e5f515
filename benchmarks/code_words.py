"""A day of posts in which some words take on a code meaning, and a bot posts from a template."""

import random
from collections import defaultdict
from dataclasses import dataclass

import controls
from controls import Record

HOURS, POSTS_AN_HOUR, CHANGE_HOUR = 24, 10_000, 16
HOSTS, MOST_HOST_POSTS = 10, 40  # the second is for each hour
TEMPLATE_HOUR, TEMPLATE_POSTS = 12, 300


@dataclass(frozen=True)
class Day:
    hours: list[list[Record]]
    hosts: set[str]
    template: set[str]  # its words


def slice_of(hour: int) -> str:
    return f"2020-03-01T{hour:02}:00"


def days(articles: list[Record], seed: int) -> tuple[Day, Day]:
    """The day with code words, and the same day without them.

    A host's own posts are dealt evenly to the hours, up to 40 to each. From hour 16 it also stands for its
    donor in half as many more, whose ids start with "code".
    """
    chance = random.Random(seed)
    hosts = dict(list(controls.pairs_from_two_sections(articles, seed).items())[:HOSTS])
    texts = [post["text"] for post in controls.posts(articles)]
    chance.shuffle(texts)
    template = next(text for text in texts if len(text) > 140).split()

    paired, others = defaultdict(list), []
    words = {*hosts, *hosts.values()}
    for text in texts:
        found = words.intersection(text.split())
        (paired[min(found)] if found else others).append(text)
    rates = {host: min(len(paired[host]) // HOURS, MOST_HOST_POSTS) for host in hosts.values()}

    plain, coded = [], []
    for hour in range(HOURS):
        posts = [("post", paired[host].pop()) for host, rate in rates.items() for _ in range(rate)]
        if hour == TEMPLATE_HOUR:
            filled = ([*template[:12], str(number), *template[12:]] for number in range(TEMPLATE_POSTS))
            posts += [("bot", " ".join(own)) for own in filled]
        posts += [("post", others.pop()) for _ in range(POSTS_AN_HOUR - len(posts))]
        code = [
            ("code", " ".join(host if word == donor else word for word in paired[donor].pop().split()))
            for donor, host in hosts.items()
            for _ in range(rates[host] // 2 if hour >= CHANGE_HOUR else 0)
        ]
        plain.append(_records(posts, hour, random.Random(f"{seed} {hour}")))
        coded.append(_records(posts + code, hour, random.Random(f"{seed} {hour}")))
    return Day(coded, set(rates), set(template)), Day(plain, set(), set(template))


def _records(posts: list[tuple[str, str]], hour: int, chance: random.Random) -> list[Record]:
    return [
        {"time": slice_of(hour), "id": f"{origin}-{hour}-{place}", "text": text}
        for place, (origin, text) in enumerate(chance.sample(posts, len(posts)))
    ]
