"""The rules that take HTML, LaTeX and the mask `<digit>` out of a text and keep its words."""

import html
import unicodedata
from functools import lru_cache
from html.entities import html5

import regex

from bench.text.rules import MASK, MASKED_NUMBER, Match, Reading, rule

_BLOCKS = """article aside blockquote body caption dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6
    head header hr html li main nav ol p pre sec section table tbody td th thead title tr ul"""
_INLINE = "a abbr b br cite code em font i img inf kbd mark small span strong sub sup tt u wbr"
_BLOCK_TAGS = frozenset(_BLOCKS.split())
_KNOWN_TAGS = _BLOCK_TAGS.union(_INLINE.split())
_VALUE = r"""(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++)"""
_TAG = (
    r"<(?<closing>/)?(?:\w++:)?(?<name>[A-Za-z][\w-]*+)"
    rf"(?<attributes>\s++[\w:-]++={_VALUE}(?:\s++[\w:-]++(?:={_VALUE})?)*+)?\s*+(?<empty>/)?>"
)
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")

_ACCENTS = dict(
    zip(
        "`'^~=u.\"rHvc",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        strict=True,
    )
)
_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon
    phi chi psi omega"""
_GREEK_LETTERS = {
    spelled: html5[f"{spelled};"] for name in _GREEK.split() for spelled in (name, name.capitalize())
}
_STYLE = (
    r"emph|underline|mbox|operatorname|text(?:bf|it|rm|sc|sf|sl|tt)?|math(?:bb|bf|cal|frak|it|rm|scr|sf|tt)"
)
_SWITCH = "bf|cal|em|it|rm|sc|sf|sl|tt"


def _tag(match: Match, _: Reading) -> str:
    name = match["name"].lower()
    certain = match["closing"] or match["attributes"] or match["empty"] or name in _KNOWN_TAGS
    if not certain and name not in _closed_tags(match.string):
        return match[0]  # It is more likely code or mathematics, as in "List<T>".
    return "\n\n" if name in _BLOCK_TAGS else {"br": "\n", "img": " "}.get(name, "")


@lru_cache(maxsize=1)
def _closed_tags(passage: str) -> frozenset[str]:
    return frozenset(regex.findall(r"</(?:\w++:)?([\w-]++)>", passage.lower()))


def _entity(match: Match, _: Reading) -> str:
    return html.unescape(match[0]) if match[1].startswith("#") else html5.get(match[1], match[0])


def _accented(match: Match, _: Reading) -> str:
    return unicodedata.normalize("NFC", match["letter"] + _ACCENTS[match["accent"]])


def _inside(match: Match, _: Reading) -> str:
    return match["inside"]


HTML = (
    rule(MASK, MASK, MASKED_NUMBER),
    rule("<!", r"(?s)<!--(?:(?!<!--|-->).)*+-->|<!(?i:doctype)[^<>]*+>", ""),
    rule("</", r"(?si)<(script|style)\b[^<>]*+>(?:(?!</?\1\b).)*+</\1>", "\n\n"),
    rule("</", r"(?i)<sup>([0-9]{1,3})</sup>", lambda match, _: match[1].translate(_SUPERSCRIPTS)),
    rule("<", _TAG, _tag),
    # An entity needs its semicolon, or "?a=1&para=2" would lose letters.
    rule("&", r"&(#[0-9]{1,7};|#[xX][0-9A-Fa-f]{1,6};|\w{2,31};)", _entity),
)

_LETTER = r"(?:\{\\?(?<letter>[A-Za-z])\}"
_ACCENT = rf"""\\(?:(?<accent>[`'^~=."]){_LETTER}|(?<letter>[A-Za-z]))|(?<accent>[urHvc]){_LETTER}))"""
LATEX = (
    # Without braces an accent has to follow a letter, or an escaped quotation mark would be taken for one.
    rule("\\", rf"\{{{_ACCENT}\}}|(?:(?<=\p{{L}})|(?=\\.\{{)){_ACCENT}", _accented),
    rule("\\", r"~?\\(?:cite[a-z]*|eqref|ref|label)(?:\[[^\[\]]*+\])?\{[^{}]*+\}", ""),
    rule(
        "\\",
        rf"(?:\\(?:{_STYLE})\{{|\{{\\(?:{_SWITCH})\s++)(?<inside>(?:[^{{}}]|\{{[^{{}}]*+\}})*+)\}}",
        _inside,
    ),
    rule("\\", rf"\\({'|'.join(_GREEK_LETTERS)})(?![A-Za-z])", lambda match, _: _GREEK_LETTERS[match[1]]),
    rule("\\", r"\\(?<inside>[&%_])", _inside),
    # The dollar signs of a formula cling to it, which those of "$5 or $6" do not.
    rule("$", r"\$(?<![\w$\\].)(?<inside>[^\s$](?:[^$\n]{0,200}[^\s$\\])?)\$(?![\w$])", _inside),
)
