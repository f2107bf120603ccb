"""The named scoring protocols. Each is a set of values, and all share one code path."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

from bench import text
from bench.core.errors import unknown
from bench.text.languages import ENGLISH, stemmer_name

VERSION = 1
"""Raised whenever any protocol gives any input another score."""

GoldKind = Literal["present", "absent", "all"]
_GOLD = {
    "present": "Only the gold that is present in the text is scored.",
    "absent": "Only the gold that is absent from the text is scored.",
    "all": "All the gold is scored, whether or not it is in the text.",
}
_AVERAGES = {
    "macro": "A dataset's F1 is that of its mean precision and mean recall.",
    "document-f1": "A dataset's F1 is the mean of its documents' F1.",
    "micro": "A dataset's F1 is computed from its total counts.",
}


@dataclass(frozen=True)
class Protocol:
    name: str
    repeats: Literal["merged", "listed"]
    """Whether gold phrases with one key count once, or as often as they are listed."""
    unmatched: Literal["dropped", "wrong"]
    """Predictions not in the text (for absent gold: in it) are dropped before the cut, or are wrong."""
    precision: Literal["returned", "k"]
    """What precision divides by."""
    no_gold: Literal["left-out", "counted"]
    """What becomes of a document with no gold of the kind that is scored."""
    average: Literal["macro", "document-f1", "micro"]
    """F1 of mean P and mean R, the mean of each document's F1, or F1 of the corpus totals."""
    gold: GoldKind = "present"

    @property
    def description(self) -> str:
        """Say in sentences what the protocol does."""
        unmatched = f"A phrase that is {'' if self.gold == 'absent' else 'not '}in the text"
        sentences = [
            _GOLD[self.gold],
            "Gold phrases with the same stems count "
            + ("once." if self.repeats == "merged" else "each time."),
            *(
                [f"{unmatched} {'is dropped before the cut' if self.unmatched == 'dropped' else 'is wrong'}."]
                if self.gold != "all"
                else []
            ),
            "Precision divides by " + ("the cut-off." if self.precision == "k" else "the phrases returned."),
            f"A document with no such gold is {self.no_gold.replace('-', ' ')}.",
            _AVERAGES[self.average],
        ]
        return " ".join(sentences)

    def signature(self, *languages: str, matching: Iterable[int] = ()) -> str:
        """Spell out every choice, with the stemmers and the versions of the matching rule that were used."""
        versions = "+".join(map(str, sorted(set(matching)) or [text.VERSION]))
        stemmers = "+".join(sorted({stemmer_name(language) for language in languages or [ENGLISH]}))
        return (
            f"protocol:{self.name}|gold:{self.gold}|repeats:{self.repeats}|unmatched:{self.unmatched}"
            f"|precision:{self.precision}|no-gold:{self.no_gold}|average:{self.average}"
            f"|stemmer:{stemmers}|version:{versions}.{VERSION}"
        )


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("present", "merged", "dropped", "returned", "left-out", "macro"),
        Protocol("tntkid", "listed", "wrong", "returned", "left-out", "macro"),
        Protocol("meng", "listed", "dropped", "returned", "left-out", "document-f1"),
        Protocol("chan", "merged", "dropped", "k", "counted", "macro"),
        Protocol("transkp", "merged", "wrong", "returned", "counted", "micro"),
        Protocol("sifrank", "listed", "wrong", "returned", "counted", "micro", gold="all"),
        Protocol("samrank", "merged", "wrong", "returned", "left-out", "document-f1", gold="all"),
    )
}


def find_protocol(name: str = "present", gold: str | None = None) -> Protocol:
    """Look up a protocol. `gold` replaces the kind of gold that it scores by itself."""
    if name not in PROTOCOLS:
        raise unknown("protocol", name, PROTOCOLS)
    gold = gold or PROTOCOLS[name].gold
    for kind in get_args(GoldKind):
        if kind == gold:
            return replace(PROTOCOLS[name], gold=kind)
    raise unknown("kind of gold", gold, get_args(GoldKind))
