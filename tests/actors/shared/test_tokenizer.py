from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from driftvec.actors.sampler import Sampler
from driftvec.actors.shared.messages import Texts
from driftvec.actors.shared.settings import Settings
from driftvec.actors.shared.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Hello, World!", "hello world"),
        ("Don’t ‘quote’ me—it's fine", "don't quote me it's fine"),
        ("Cafe\u0301 CAFÉ ﬁne ＡＢＣ", "café café fine abc"),
        ("$3.50 for 1,000. Then.Again", "3.50 for 1,000 then again"),
        ("the U.S. and AT&T, new_york _stressed_", "the u.s. and at&t new_york stressed"),
        ("see https://example.org/a?b=c or WWW.example.org", "see or"),
        ("#MeToo @Someone a@b", "#metoo @someone a b"),
        ("good👍🏽👍 ❤️ 👩‍💻 🇫🇷 Brand™ ©", "good 👍🏽 👍 ❤ 👩‍💻 🇫🇷 brand"),
        ("हिन्दी भाषा। น้ำ", "हिन्दी भाषा น้ำ"),
        ("Привет, ΟΔΟΣ İstanbul", "привет οδος istanbul"),
        ("soft\u00adhyphen no\u00a0break", "softhyphen no break"),
        ("short " + "x" * 201, "short"),
    ],
)
def test_raw_text_becomes_its_words(text, words):
    assert Tokenizer().words(text) == words.split()


def test_text_without_spaces_can_be_split_into_characters():
    words = Tokenizer(splits_characters=True).words("東京でiPhoneとコーヒー。น้ำดี")
    assert words == ["東", "京", "で", "iphone", "と", "コーヒー", "น้ำ", "ดี"]


def test_tokenised_text_is_only_split():
    assert Tokenizer(pretokenized=True).words("C++ ,\tNew_York/NNP") == ["c++", ",", "new_york/nnp"]
    assert Tokenizer(pretokenized=True, keep_case=True).words("Apple apple") == ["Apple", "apple"]


TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from("aB1 \n.'#é"), max_size=40)


@pytest.mark.parametrize("tokenizer", ["unicode", "whitespace"])
@given(documents=st.lists(TEXT, max_size=5))
@example(documents=["a" * 200, "b" * 201, "", "..."])
@example(documents=["word " * 30_000])
def test_the_fast_path_gives_the_tokenizers_words(tokenizer, documents):
    settings = Settings(tokenizer=tokenizer)
    chunk = Sampler(settings).tokenize(Texts.of([document.encode() for document in documents]))
    words = chunk.words.split(" ")[:-1]
    found = [[words[token] for token in chunk.tokens[start:end]] for start, end in pairwise(chunk.bounds)]
    assert found == [Tokenizer.of(settings).words(document) for document in documents]
    assert chunk.counts.tolist() == [sum(document.count(word) for document in found) for word in words]
    assert len(set(words)) == len(words)
