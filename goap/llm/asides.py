"""Tells the words of a request that ask for nothing, such as a reason, from the rest.

To pass over a wish would be far worse than to ask back, so only a few plain forms count.
"""

from __future__ import annotations

import re

_SUBJECT = r"(?:i|we|it|they|he|she|this|that|(?:my|our|the)(?: \w+){1,2})"
_THING = r"(?:it|them|this|that|these|those|(?:this|that) one)"
_NO_USE = (
    rf"(?:i|we) (?:no longer|do not|don't|never) (?:need|want|use|like|wanted|needed) {_THING}"
    r"(?: (?:any ?more|any longer|now|after all))?"
)
_PAST = r"(?:was|were|wasn't|weren't|had|did|didn't|came|got|broke|bought|found|made|went|\w{3,}ed)"
_REPORT = rf"{_SUBJECT}(?: have| has|'ve)?(?: just| already| never)? {_PAST}\b.*"
_COMPLAINT = rf"{_SUBJECT} (?:does not|doesn't|do not|don't) (?:fit|work)(?: \w+){{0,2}}"
_STATE = rf"{_SUBJECT}(?: is| are| am|'s|'re|'m)(?: not| too| very| so| really)+ \w+"
_FAULT = rf"{_SUBJECT}(?: is| are|'s|'re) (?:broken|damaged|faulty|defective|wrong|the wrong \w+)"
_COURTESY = r"(?:so |very |many )?(?:sorry|apologies|thanks|thank you)\b.*|(?:best|kind) regards"
_ASIDE = re.compile(
    rf"(?:(?:because|since|as|and|but|unfortunately|sadly) )*"
    rf"(?:{_NO_USE}|{_REPORT}|{_COMPLAINT}|{_STATE}|{_FAULT}|{_COURTESY})"
)
_WISH = re.compile(
    r"\b(?:must|should|shall|ought|supposed|ha(?:s|ve|d) to|to be|please|need\w*|want\w*|wish\w*"
    r"|expect\w*|ask\w*|requir\w*|request\w*|insist\w*|told|promised|hop\w+|allowed|permitted|only"
    r"|if|unless|until|before|after|first|so|but|urgent\w*|keep|kept|stay\w*|remain\w*|leave)\b"
)
_REASON = re.compile(r",? (?:because|since|as) ", re.IGNORECASE)


def is_aside(text: str) -> bool:
    """The caller makes sure that it names nothing of the problem."""
    words = " ".join(text.lower().replace("\u2019", "'").split()).strip(" .,!")
    if not _ASIDE.fullmatch(words):
        return False
    return not _WISH.search(re.sub(rf"{_NO_USE}$|\bso (?=sorry)", "", words))


def last_reason(text: str) -> tuple[str, str]:
    """The text up to its last `because`, and what follows. With none, the second is empty."""
    joints = list(_REASON.finditer(text))
    return (text[: joints[-1].start()], text[joints[-1].end() :]) if joints else (text, "")
