"""The dashboard's start page, with a real Zotero whose add-on is paired and no key for its API."""

import httpx2
from playwright.sync_api import expect

from support.waiting import wait_for


def test_three_clicks_begin_a_review_whose_suggestions_the_add_on_writes(rig, tab):
    rig.engine.scores = {"paper type": {"empirical": 0.9}}
    key = rig.zotero.add_paper(rig.zotero.create_collection("Naps at work"), "A trial of naps")
    rig.serve()
    address, token = f"http://127.0.0.1:{rig.port}", {"Authorization": f"Bearer {rig.home.token()}"}
    tab.goto(
        httpx2.post(f"{address}/api/v1/dashboard", headers=token, trust_env=False).json()["url"], wait_until="commit"
    )
    tab.wait_for_url(f"{address}/reviews/**")
    tab.goto(f"{address}/start")
    expect(tab.locator("#zotero-state")).to_contain_text("Connected to Zotero and the add-on")
    tab.get_by_label("Naps at work").check()
    tab.get_by_role("button", name="scoping").click()
    tab.get_by_role("button", name="Start the review").click()
    expect(tab).to_have_title("Overview · Naps at work · Tagwright")
    wait_for(lambda: any(tag.startswith("? ") and tag.endswith("type: empirical") for tag in rig.zotero.tags(key)))
