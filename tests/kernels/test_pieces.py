import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from driftvec.actors.shared.messages import Texts
from driftvec.kernels.pieces import number_pieces


@given(st.lists(st.text("ab \n\t\x00é", max_size=30).map(str.encode), max_size=6), st.integers(0, 2**64 - 1))
@example([b" ".join(b"w%d" % (n % 30_000) for n in range(70_000))], 1)  # makes the table grow
@example([b"a", b"b", b"c"], 0)
def test_pieces_are_those_of_split_numbered_by_first_appearance(documents, key):
    texts = Texts.of(documents)
    numbers, bounds, spellings, starts = number_pieces(texts.utf8, texts.bounds, np.uint64(key))
    pieces = [piece for document in documents for piece in document.split()]
    distinct = list(dict.fromkeys(pieces))
    assert spellings.tobytes() == b"".join(piece + b" " for piece in distinct)
    assert np.diff(starts).tolist() == [len(piece) + 1 for piece in distinct]
    assert [distinct[number] for number in numbers] == pieces
    assert np.diff(bounds).tolist() == [len(document.split()) for document in documents]
