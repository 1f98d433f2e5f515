"""Cleaning a document before its words are split. What is left keeps its case and its punctuation."""

import html
import html.entities
import re

import regex

_BREAK_MARKS = "\u00ad¬⸗"  # A soft hyphen, and what scanners make of the hyphen of old print.
LINE_END_HYPHENS = ("-", "\u2010", *_BREAK_MARKS)

# Tags of these elements may stand inside a word. Any other tag ends one.
_INLINE = re.compile(
    "a|abbr|b|bdi|bdo|big|cite|code|del|dfn|em|font|i|ins|kbd|mark|s|samp|small|span|strike|strong|sub|sup"
    "|time|tt|u|var|wbr"
)
# These are markup even if nothing closes them and they have no attributes. <b>, <i> and <unk> are not.
_OFTEN_UNCLOSED = re.compile("blockquote|body|br|dd|div|dt|h[1-6]|hr|html|li|ol|p|table|td|th|tr|ul|wbr")
_NAME = r"[A-Za-z][A-Za-z0-9:_-]{0,40}+"
_TAG = re.compile(
    rf"""<(?P<closes>/)?(?P<name>{_NAME})
    (?P<attributes>(?:\s++{_NAME}(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))?)*+)
    \s*+(?P<is_empty>/)?>""",
    re.VERBOSE,
)
_CLOSED_NAME = re.compile(rf"</({_NAME})")
# Each search stops at the next start, so that unclosed ones cannot make it quadratic.
_INVISIBLE = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<(script|style)\b(?:(?!<\1).)*?</\1\s*>|<!doctype[^<>]*>|<\?xml[^<>]*>"
    r"|<!\[CDATA\[|\]\]>(?=\s*<|\s*$)",
    re.IGNORECASE | re.DOTALL,
)
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)")
_ESCAPED_TAG = re.compile(rf"&lt;/{_NAME}&gt;|&lt;br ?/?&gt;")
_BLANK_LINES = re.compile(r"\n\s*\n")

# A Windows path is matched so as to be left alone.
_WRITTEN_OUT = re.compile(r"(\b[A-Za-z]:\\(?!n[^a-z])\S*|(?<!\S)\\\\\w+\\\S*)|\\{1,2}(r\\{1,2}n|[nrt])")
_OTHER_COMMAND = re.compile(r"\\[a-mo-qsv-z][a-z]|\\[a-z]+\{|\$\\[a-z]")  # as in LaTeX

_BROKEN_WORD = regex.compile(
    rf"""
      [-\u2010] (?<= \p{{L}}\p{{M}}* . ) [ \t]* \r?\n [ \t]* (?= \p{{Ll}} )
    | [-\u2010] (?<= \p{{Lu}}{{2}} . ) [ \t]* \r?\n [ \t]* (?= \p{{Lu}}{{2}} )
    | [{_BREAK_MARKS}] (?<= \p{{L}}\p{{M}}* . ) (?: [ \t]* \r?\n [ \t]* (?= \p{{L}} ) | [ ] (?= \p{{Ll}} ) )
    """,
    regex.VERBOSE,
)
_ESCAPES = ("\\n", "\\r", "\\t")
_LINE_ENDS = [last + line_break for last in "-\u2010 \t" for line_break in "\r\n"]
# A text that needs cleaning has one of these.
SIGNS = tuple(sign.encode() for sign in ("<", "&", *_ESCAPES, *_BREAK_MARKS, *_LINE_ENDS))


def cleaned(utf8: bytes) -> bytes:
    r"""Without HTML, written-out line breaks, and the hyphens that break a word at the end of a line.

    >>> cleaned(rb"<p>R&amp;D at the rail-\nway, if a < b</p>")
    b'R&D at the railway, if a < b'
    """
    text = utf8.decode()
    if "\\" in text and any(escape in text for escape in _ESCAPES):
        text = _with_real_line_breaks(text)
    if "&lt;" in text and "<" not in text and _ESCAPED_TAG.search(text):  # HTML inside XML, as in a feed
        text = _ENTITY.sub(_character, text)
    if "<" in text:
        text = _without_tags(text)
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if "\n" in text or not text.isascii():
        text = _BROKEN_WORD.sub("", text)
    return text.encode()


def _with_real_line_breaks(text: str) -> str:
    has_commands = bool(_OTHER_COMMAND.search(text))

    def replacement(found: re.Match[str]) -> str:
        may_be_command = has_commands and text[found.end() : found.end() + 1].islower()
        if found[1] or may_be_command:
            return found[0]
        return " " if found[2] == "t" else "\n"

    return _WRITTEN_OUT.sub(replacement, text)


def _without_tags(text: str) -> str:
    closed = {name.lower() for name in _CLOSED_NAME.findall(text)}

    def replacement(tag: re.Match[str]) -> str:
        name, attributes = tag["name"].lower(), tag["attributes"]
        is_known = name in closed or (_OFTEN_UNCLOSED.fullmatch(name) and not attributes)
        if not (is_known or tag["is_empty"] or "=" in attributes):
            return tag[0]
        if name == "a" and tag["closes"] and tag.string.startswith("<a", tag.end()):
            return " "  # between two links
        return "" if _INLINE.fullmatch(name) else "\n"

    visible = _TAG.sub(replacement, _INVISIBLE.sub(" ", text))
    return text if visible == text else _BLANK_LINES.sub("\n\n", visible).strip()


def _character(entity: re.Match[str]) -> str:
    """Only with its semicolon, so that `&copy=1` stays. Some sites escape twice, as in `&amp;#39;`."""
    if entity[1].startswith("#"):
        return html.unescape(f"&{entity[1]}")
    return html.entities.html5.get(entity[1], f"&{entity[1]}")
