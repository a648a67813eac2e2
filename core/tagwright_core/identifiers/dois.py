"""DOIs as cells, links and printed pages give them."""

import html
import re
from collections import Counter
from urllib.parse import unquote

from tagwright_core.names import fold

# PDFium gives the last two for a hyphen at the end of a line.
_PLAIN = str.maketrans(dict.fromkeys("‐‑‒–−\x02\ufffe", "-") | dict.fromkeys("\xad\u200b\\{}", "") | {"／": "/"})
_START = r"(?<![\d.])10\.\s?(\d{4,9})\s?/\s?"
# Older DOIs of Wiley and others hold <, >, ; and # before their check digit.
_DOI = re.compile(_START + r"((?:[^\s\"]*?<[^\s>]+>\d\.\d\.co;\d-[\w#])|[^\s\"?#&<>|“”«»。，；（）]+)")
_AFTER_THE_DOI = re.compile(r"(v\d+)?(\.(full|abstract|short|long|pdf|epdf|html?|xml)(-text|\+html)?)+$|v\d+$")
_CLOSING = {")": "(", "]": "["}


def doi_in(text: str) -> str:
    """The first DOI in the text, bare and in lower case."""
    found = _DOI.search(_plain(text))
    return _bare(found).removesuffix(".pdf") if found else ""


def doi_readings(text: str) -> list[str]:
    """What the text's DOI may be, longest first. A publisher's link goes on past it, and a pasted one may be broken."""
    if not (doi := doi_in(text)):
        return []
    readings = [doi_in(re.sub(r"\s", "", text)), doi]
    while "/" in doi:
        readings += [doi, _AFTER_THE_DOI.sub("", doi)]
        # At doi.org all of the path is the DOI, and a shorter one is another work's.
        doi = doi.rpartition("/")[0] if re.search(r"://|www\.|\.[a-z]{2,}/", text) and "doi.org/" not in text else ""
    return list(dict.fromkeys(filter(None, readings)))


def printed_dois(page: str) -> tuple[set[str], set[str]]:
    """The readings of the page's own DOI, and those of all that it prints. One that ends a line may go on in the next.

    Its own is the one that it prints more often than any other, since the others may be citations.
    """
    text = "\n".join(map(_plain, page.splitlines()))
    counts: Counter[str] = Counter()
    printed = []
    for found in _DOI.finditer(text):
        readings, doi, rest = {_bare(found)}, f"10.{found[1]}/{found[2]}", text[found.end() : found.end() + 200]
        while goes_on := re.match(r"\n(\S+)", rest):
            doi, rest = doi + goes_on[1], rest[goes_on.end() :]
            readings.add(doi_in(doi))
        counts.update(readings)
        printed.append(readings)
    most = max(counts.values(), default=0)
    own = {doi for doi, count in counts.items() if count == most}
    return own if any(own <= readings for readings in printed) else set(), set(counts)


def _plain(text: str) -> str:
    return fold(unquote(unquote(re.sub(r"&\w+;", lambda entity: html.unescape(entity[0]), text))).translate(_PLAIN))


def _bare(found: re.Match[str]) -> str:
    """Without the punctuation of the sentence or list around it."""
    doi = f"10.{found[1]}/" + re.split(r"[;,](?=10\.\d{4}|https?:)|;jsessionid=|\[doi\]|\]\(", found[2])[0][:300]
    while doi[-1] in ".,;:/'’*" or (doi[-1] in _CLOSING and doi.count(doi[-1]) > doi.count(_CLOSING[doi[-1]])):
        doi = doi[:-1]
    return doi
