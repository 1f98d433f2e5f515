"""Text to words. Readers of a store use this too, so it must import neither numba nor Ray.

A store names its tokenizer. Changing what a name does would look like drift in every word that it touches,
so other rules need another name.
"""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

import regex

from .settings import Settings

MAX_WORD_LENGTH = 200

_WORD = regex.compile(
    r"""
      (?: https?:// | www\. ) \S+                       # a URL is not a word, and neither are its parts
    | (
        (?: \p{L} \. ){2,} (?! [\p{L}\p{N}] )           # u.s.a.
      | [#@]? (?= [\p{L}\p{N}] ) LETTERS (?: (?: ['&] | (?<=\d) [.,] (?=\d) ) LETTERS )*
      | \p{Regional_Indicator}{2}                       # a flag
      | (?! [©®™] ) EMOJI (?: \u200d EMOJI )*
    )
    """.replace("LETTERS", r"[\p{L}\p{M}\p{N}]+ (?: (?: _+ | [\u200c\u200d] ) [\p{L}\p{M}\p{N}]+ )*")
    .replace("EMOJI", r"\p{Extended_Pictographic} \p{Emoji_Modifier}?")
    .replace("[#@]?", r"(?: (?<! [\p{L}\p{M}\p{N}] ) [\#@] )?"),
    regex.VERBOSE | regex.IGNORECASE,
)
_IDEOGRAPHIC = r"[\p{Han}\p{Hiragana}]"
_SYLLABIC = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
# Katakana spells one word at a time, so its runs stay whole.
_CHARACTER = regex.compile(rf"(?={_IDEOGRAPHIC}|{_SYLLABIC})\X|\p{{Katakana}}[\p{{Katakana}}\u30fc]*")
# Longer than a word of these scripts is.
UNSPACED = regex.compile(rf"{_IDEOGRAPHIC}{{10}}|{_SYLLABIC}{{30}}")
# Typographic apostrophes become the plain one. Soft hyphens, word joiners, byte-order marks and variation
# selectors are invisible, so they must not make one word into two.
_PLAIN = str.maketrans("\u2018\u2019\u02bc", "'''", "\u00ad\u2060\ufeff\ufe0e\ufe0f")


@dataclass(frozen=True)
class Tokenizer:
    """No word spans white space, so a text can be tokenised piece by piece.

    >>> Tokenizer().words("Café-goers don’t pay $3.50!")
    ['café', 'goers', "don't", 'pay', '3.50']
    """  # noqa: RUF002

    pretokenized: bool = False
    keep_case: bool = False
    splits_characters: bool = False

    @classmethod
    def of(cls, settings: Settings) -> "Tokenizer":
        return cls(settings.tokenizer == "whitespace", settings.keep_case, settings.tokenizer == "characters")

    def words(self, text: str) -> list[str]:
        if self.pretokenized:
            found = self._cased(text).split()
        elif text.isascii() and text.isalnum():
            found = [self._cased(text)]
        else:
            # NFKC would spell the trade mark sign as letters and glue them to the word before it.
            text = unicodedata.normalize("NFKC", text.replace("™", " ").translate(_PLAIN))
            text = text.replace("\u0e4d\u0e32", "\u0e33").replace(
                "\u0ecd\u0eb2", "\u0eb3"
            )  # and splits this vowel
            text = _CHARACTER.sub(r" \g<0> ", text) if self.splits_characters else text
            found = _WORD.findall(self._cased(text))
        return [word for word in found if 0 < len(word) <= MAX_WORD_LENGTH]

    def term(self, text: str) -> str:
        """How a word or a phrase is spelled in a store."""
        return "_".join(self.words(text))

    def is_term(self, text: str, phrases: Collection[str]) -> bool:
        """Whether it is one word, or one of a store's phrases."""
        words = self.words(text)
        return len(words) == 1 or " ".join(words) in phrases

    def _cased(self, text: str) -> str:
        # Python lowers the Turkish İ to i and a combining dot, which nobody types.
        return text if self.keep_case else text.replace("İ", "i").lower()
