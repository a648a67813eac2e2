"""Which paper a row is about."""

from types import SimpleNamespace

import pytest

from tagwright.imports.matching import Identity, Matcher
from tagwright_core.identifiers.front_pages import FrontPage

CATALOGUE = [
    ("AAAA1111", "Exercise for back pain: a randomised trial", "10.1000/ABC", ""),
    ("BBBB2222", "Café culture and sleep", "", "https://aclanthology.org/W19-8610/"),
    ("CCCC3333", "Editorial", "10.1000/one", ""),
    ("DDDD4444", "Editorial", "10.1000/two", "https://arxiv.org/abs/2101.00001v2"),
]
PAGES = {
    "a/W19-8610.pdf": "A study of one thing among many\nAda Ash, Bo Birch and Cy Cedar\nAbstract\n2019",
    "b.pdf": "Another study, over\ntwo lines\nDi Elm1, Ed F¨ohre2, Flo Gum\nAbstract\n2018 doi:10.1000/b.",
    "main.pdf": "",
}


def outcome(identity, in_folder=False, given=None):
    entries = [(key, key, "", "") for key in PAGES] if in_folder else CATALOGUE
    papers = [
        SimpleNamespace(id=number, key=key, title=title, doi=doi, url=url, present=True, merged_into=None)
        for number, (key, title, doi, url) in enumerate(entries, 1)
    ]
    papers.append(SimpleNamespace(id=9, key="MERGED00", title="", doi="", url="", present=False, merged_into=1))
    matcher = Matcher(papers, in_folder, lambda paper: FrontPage(PAGES.get(paper.key, "")))
    match = matcher.match([identity], given or {})[identity]
    return match.paper.key if match.paper else [paper.key for paper in match.candidates]


@pytest.mark.parametrize(
    ("identity", "expected"),
    [
        (Identity(key="aaaa1111"), "AAAA1111"),
        (Identity(key="MERGED00"), "AAAA1111"),
        (Identity(key="Ash2019", doi="https://doi.org/10.1000/abc"), "AAAA1111"),
        (Identity(url="http://www.aclweb.org/anthology/W19-8610.pdf"), "BBBB2222"),
        (Identity(url="arxiv.org/pdf/2101.00001.pdf", title="Editorial"), "DDDD4444"),
        (Identity(title="CAFE CULTURE AND SLEEP."), "BBBB2222"),
        (Identity(title="Editorial"), ["CCCC3333", "DDDD4444"]),
        (Identity(title="Exercise for back pain"), ["AAAA1111"]),
        (Identity(title="Exercise for neck pain: a randomised trial"), ["AAAA1111"]),
        (Identity(key="BBBB2222", doi="10.1000/abc"), ["AAAA1111", "BBBB2222"]),
        (Identity(doi="10.1000/other", title="Exercise for back pain: a randomised trial"), ["AAAA1111"]),
        (Identity(doi="10.1000/abc", title="Whales of the southern ocean"), ["AAAA1111"]),
        (Identity(title="Whales of the southern ocean"), []),
    ],
)
def test_in_zotero_a_match_is_sure_or_listed(identity, expected):
    assert outcome(identity) == expected


@pytest.mark.parametrize(
    ("identity", "expected"),
    [
        (Identity(key="C:\\papers\\W19-8610.PDF"), "a/W19-8610.pdf"),
        (Identity(url="https://example.org/W19-8610.pdf"), "a/W19-8610.pdf"),
        (Identity(url="https://example.org/W19-86101.pdf"), []),
        (Identity(url="https://example.org/main.pdf"), []),
        (Identity(doi="10.1000/B"), "b.pdf"),
        (Identity(title="Another study over two lines"), "b.pdf"),
        (Identity(title="A study of one thing among"), []),
        (Identity(authors="Elm, D.; Föhre, E.; Gum, F.", year="2018"), "b.pdf"),
        (Identity(authors="Elm, Föhre & Gum", year="2017"), ["b.pdf"]),
        (Identity(authors="Gum, Elm & Föhre", year="2018"), ["b.pdf"]),
        (Identity(authors="Ash and Birch", year="2019"), ["a/W19-8610.pdf"]),
    ],
)
def test_in_a_folder_the_name_and_first_page_count(identity, expected):
    assert outcome(identity, in_folder=True) == expected


def test_the_users_word_settles_a_doubt_or_leaves_a_row_out():
    assert outcome(Identity(title="Editorial"), given={"editorial": "DDDD4444"}) == "DDDD4444"
    assert outcome(Identity(key="AAAA1111"), given={"AAAA1111": ""}) == []
