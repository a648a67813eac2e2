"""DOIs and author-year ids in every dress."""

import gzip
import json
import re
from types import SimpleNamespace

import pytest

from tagwright.imports.identities import Identity
from tagwright.imports.matching import Matcher
from tagwright_core.citations.works import Work
from tagwright_core.identifiers.front_pages import FrontPage, read_front_page

SICI = "10.1002/(SICI)1097-0258(19980430)17:8<857::AID-SIM777>3.0.CO;2-#"
LIBRARY = [
    Work("LEE", "Naps and errors on night wards", ("Lee", "Park", "Kim"), "2019", "10.5555/nap_s.2019-77"),
    Work("MUELLER", "Lamps in break rooms", ("Müller",), "2020", "10.1016/S0140-6736(20)30183-5"),
    Work("BERG", "Meal timing and fatigue", ("van den Berg", "O’Neil"), "2018", SICI),
    Work("ITO1", "Noise on wards at night", ("Ito", "Sato"), "2021", "10.1101/2021.01.02.4250"),
    Work("ITO2", "Rota length and sick leave", ("Ito", "Abe"), "2021", "10.48550/arXiv.2101.00001"),
]


def outcomes(identities, pages=None):
    """In Zotero, or with `pages` in a folder. Each is the paper's key, or the list of doubtful ones."""
    works = LIBRARY if pages is None else [Work(key, key) for key in pages]
    papers = [
        SimpleNamespace(id=n, key=work.key, title=work.title, doi=work.doi, url="", present=True, merged_into=None)
        for n, work in enumerate(works, 1)
    ]
    matcher = Matcher(papers, pages is not None, lambda paper: FrontPage(pages[paper.key]), lambda: works)
    found = matcher.match(identities, {}).values()
    return [match.paper.key if match.paper else [paper.key for paper in match.candidates] for match in found]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("DOI: 10.5555/NAP_S.2019-77.", "LEE"),
        ("doi10.5555/nap\\_s.2019–77 [doi]", "LEE"),
        ("(https://dx.doi.org/10.5555%2Fnap_s.2019-77)", "LEE"),
        ("<https://doi-org.proxy.example.edu/10.5555%252Fnap_s.2019-77>", "LEE"),
        ("https://example.org/doi/10.5555/nap_s.2019-77/full?src=1#top", "LEE"),
        ("https://example.org/article?id=10.5555/nap_s.2019-77&type=printable", "LEE"),
        ("example.org/doi/10.5555/nap_s.2019-77/full", "LEE"),
        ("https://example.org/doi/10.5555/nap_s.2019-77;jsessionid=A1", "LEE"),
        ("«10.5555/nap_s.2019-77»。", "LEE"),
        ("10.5555/ nap_s.\n2019-\u200b77", "LEE"),
        ("[10.1016/S0140-6736(20)30183-5]", "MUELLER"),
        ("https://doi.org/10.1016/S0140-6736%2820%2930183-5", "MUELLER"),
        (SICI.replace("<", "&lt;").replace(">", "&gt;"), "BERG"),
        ("https://example.org/content/10.1101/2021.01.02.4250v2.full.pdf", "ITO1"),
        ("https://arxiv.org/abs/2101.00001v3", "ITO2"),
        ("10.5555/nap_s.2019-7", []),
        ("10.5555/nap_s.2019-771", []),
        ("https://doi.org/10.5555/nap_s.2019-77/2", []),
    ],
)
def test_a_doi_in_any_dress(cell, expected):
    assert outcomes([Identity(doi=cell), Identity(url=cell)]) == [expected, expected]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("https://doi.org/10.5555/meals.20-\r\n118.3345\r\nAbstract", "a.pdf"),
        ("doi:10.5555/meals.20\x02118.\r\n3345.", "a.pdf"),
        ("doi:10.\r\n5555/\r\nmeals.20-118.3345 and again 10.5555/meals.20-1\r\n18.3345", "a.pdf"),
        ("10.5555/meals.20-118.3345 Data: 10.5061/dryad.1 Cite as 10.5555/meals.20-118.3345", "a.pdf"),
        ("10.5555/reply.1 A reply to 10.5555/meals.20-118.3345", ["a.pdf"]),
        ("10.5555/meals.20-118. 3345 staff took part", []),
    ],
)
def test_a_doi_on_the_first_page(page, expected):
    assert outcomes([Identity(doi="10.5555/meals.20-118.3345")], {"a.pdf": page}) == [expected]


def test_a_file_named_after_its_doi():
    assert outcomes([Identity(doi="10.5555/meals.20")], {"10.5555_meals.20.pdf": ""}) == ["10.5555_meals.20.pdf"]


@pytest.mark.parametrize(
    ("identity", "expected"),
    [
        *((Identity(key), "LEE") for key in ("Lee 2019", "Lee et al., (2019)", "lee_etal_2019", "#12 - LEE 2019")),
        *((Identity(key), "MUELLER") for key in ("Mueller2020", "Muller, 2020", "2020 Müller", "Müller K. 2020")),
        *((Identity(key), "BERG") for key in ("Van den Berg & O'Neil (2018)", "vandenBerg2018", "Berg 2018")),
        (Identity("Lee, A., Park, B., & Kim, C. (2019). Naps and errors on night wards. Sleep, 3."), "LEE"),
        (Identity(title="Lee et al. 2019"), "LEE"),
        (Identity(authors="Lee, Ann; Park, Bo", year="2019"), "LEE"),
        (Identity("Ito and Abe 2021"), "ITO2"),
        (Identity("Ito 2021b", title="Rota lenght and sick leave"), "ITO2"),
        (Identity("Ito 2021"), ["ITO1", "ITO2"]),
        (Identity("Lee 2019b"), ["LEE"]),
        (Identity("Lee 2020"), ["LEE"]),
        (Identity("Lee and Cho 2019"), ["LEE"]),
        (Identity("Lee 2019", title="Whales of the southern ocean"), ["LEE"]),
        (Identity("Lee 2019", doi="10.5555/other"), ["LEE"]),
        (Identity("Park 2019"), []),
        (Identity("Lee 2005"), []),
    ],
)
def test_author_and_year_in_zotero(identity, expected):
    assert outcomes([identity]) == [expected]


FOLDER = {
    "Lee et al. - 2019 - Naps.pdf": "Naps\nA. Lee and B. Park\nReceived 2018",
    "ito_2021a.pdf": "",
    "ito_2021b.pdf": "",
    "scan.pdf": "Lamps in break rooms\nAda Ash1, Bo Birch2 and Cy Cedar1\nAbstract\nAs in Oak (2011)\n© 2020",
    "undated.pdf": "Meal timing\nDi Elm\nExample University\nAbstract\nAs we showed (Elm 2016)",
}


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("Lee 2019", "Lee et al. - 2019 - Naps.pdf"),
        ("Lee 2018", ["Lee et al. - 2019 - Naps.pdf"]),
        ("Ito 2021b", "ito_2021b.pdf"),
        ("Ito 2021", ["ito_2021a.pdf", "ito_2021b.pdf"]),
        ("Ash et al. (2020)", "scan.pdf"),
        ("Birch 2020", ["scan.pdf"]),
        ("Ash 2011", []),
        ("Elm 2016", ["undated.pdf"]),
    ],
)
def test_author_and_year_in_a_folder(key, expected):
    assert outcomes([Identity(key)], FOLDER) == [expected]


def test_two_studies_with_one_id_do_not_share_a_paper_but_two_spellings_do():
    assert outcomes([Identity("Lee 2019", serial="1"), Identity("Lee 2019", serial="2")]) == [["LEE"], ["LEE"]]
    assert outcomes([Identity("Lee 2019"), Identity("Lee et al. (2019)")]) == ["LEE", "LEE"]
    pages = {"Lee 2019.pdf": "Naps and errors on night wards"}
    rows = [Identity("Lee 2019", title=title) for title in ("Naps and errors on night wards", "Whales of the south")]
    assert outcomes(rows, pages) == ["Lee 2019.pdf", ["Lee 2019.pdf"]]


def test_real_first_pages_alone_never_give_a_wrong_paper(shared_data):
    pack = shared_data / "nlg-human-eval"
    with gzip.open(pack / "papers.jsonl.gz") as lines:
        papers = {paper["id"]: paper for paper in map(json.loads, lines)}
    pages = {key: read_front_page(pack / "pdfs" / f"{key}.pdf").text for key in papers}
    ids = {key: f"{re.split('[,&]', paper['authors'])[0].strip()} {paper['year']}" for key, paper in papers.items()}
    distinct = list(dict.fromkeys(ids.values()))
    found = zip(distinct, outcomes(list(map(Identity, distinct)), pages), strict=True)
    matched = {study: key for study, key in found if isinstance(key, str)}
    print(f"{len(matched)} of {len(distinct)} ids are matched")
    assert len(matched) >= 90 and all(ids[key] == study for study, key in matched.items())
