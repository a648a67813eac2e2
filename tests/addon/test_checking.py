"""The pane, columns, menus and settings inside a real Zotero, against the service."""

import json

from support.lab import CHECKED, SUGGESTED, WAITING
from support.pdfs import write_pdf
from support.taxonomy import QCET, levels
from support.waiting import wait_for
from tagwright.sources.zotero import pairing_file
from tagwright.store import codings, reviews, verdicts

MARKUP = '<img src="x"><b>bold</b>'


def history(rig, key):
    return verdicts.of_paper(rig.workspace.db, rig.paper(key).id)


def test_a_paper_is_checked_by_keys_and_every_step_undone(rig):
    key = rig.coded_paper()
    rig.set_pref("coder", "Coder A")
    rig.serve(passes=False)
    rig.open(key)
    rig.press("a", "r", "a", "c", "0", "0", "d")
    wait_for(lambda: rig.zotero.tags(key) == {"design: RCT", "outcome: sleep", "country: (none)", CHECKED})
    assert {(each.route, each.coder) for each in history(rig, key)} == {("addon", "Coder A")}
    assert rig.judgement(key, "outcome").no == {"pain"} and rig.judgement(key, "arms").settled
    recorded = len(history(rig, key))
    assert rig.sync().verdicts == 0 and len(history(rig, key)) == recorded
    rig.press(*"u" * 7)
    wait_for(lambda: rig.zotero.tags(key) == {*SUGGESTED, WAITING})
    assert rig.examples() == {}


def test_a_criterion_is_picked_from_the_tree(make_rig):
    rig = make_rig(scheme=QCET)
    key = rig.coded_paper()
    rig.serve(passes=False)
    rig.open(key)
    rig.press("l")
    for column, typed in [
        ("name", "zest"),
        ("location", ""),
        ("definition", ""),
        ("type", "human"),
        ("criterion", "pace"),
    ]:
        wait_for(lambda column=column: rig.run("return document.activeElement.placeholder") == column)
        rig.run(
            f"""document.activeElement.value = {json.dumps(typed)};
            document.activeElement.dispatchEvent(new window.Event("input"));"""
        )
        shown = rig.run("return [...pane().querySelectorAll('.tw-choices > div')].map((line) => line.textContent)")
        rig.press("Enter")
    assert shown == ["The text alone", "MERITS", "Merits, all told", "Smooth Reading", "Pace"]
    wait_for(lambda: "own right" in rig.pane_text() and rig.pane_has_keyboard())
    rig.press("c")
    (row,) = wait_for(lambda: rig.judgement(key, "measures").rows)
    assert (row["name"], row["criterion"], levels(row)) == ("zest", "Pace", ("own right", "goodness", "whole"))


def test_a_quote_opens_the_pdf_and_next_stays_in_the_reader(rig, tmp_path):
    files = {}
    for name in ("First", "Second"):
        sections = [
            ("1 Background", "Sleep matters to most people. " * 400),
            ("2 Methods", "We randomised adults. " * 9),
        ]
        key = rig.add_paper(title=name)
        files[key] = rig.zotero.attach_pdf(key, write_pdf(tmp_path / f"{name}.pdf", name, "An abstract.", sections))
    rig.sync()
    rig.serve()
    first, second = files
    coding = codings.get(rig.workspace.db, rig.review, rig.paper(first).coding_id).coding
    page = coding.fields["design"].scores[0].evidence[0].page
    reader = "const reader = Zotero.Reader.getByTabID(Zotero_Tabs.selectedID);"
    rig.open(first)
    rig.press("o")
    assert page > 1
    wait_for(lambda: rig.run(reader + "return reader?._internalReader?._state.primaryViewStats.pageIndex") == page - 1)
    wait_for(rig.pane_has_keyboard)
    rig.press("d", "n")
    wait_for(lambda: rig.run(reader + "return Zotero.Items.get(reader.itemID).key") == files[second])
    wait_for(lambda: rig.pane_has_keyboard() and "To check" in rig.pane_text())
    assert rig.run("return Zotero_Tabs.numTabs") == 2
    wait_for(lambda: CHECKED in rig.zotero.tags(first))


def test_another_file_can_be_read_instead(rig, tmp_path):
    key = rig.add_paper()
    for name in ("Preprint", "Final"):
        pdf = write_pdf(tmp_path / f"{name}.pdf", name, "An abstract.", [("1 Methods", f"The {name} text. " * 20)])
        rig.zotero.attach_pdf(key, pdf, title=name)
    rig.sync()
    rig.serve()
    rig.open(key)
    other = "Final" if "Preprint.pdf" in rig.pane_text() else "Preprint"
    rig.press("m")
    options = "[...pane().querySelectorAll('[role=option]')]"
    rig.run(f"{options}.find((each) => each.textContent.includes('{other}')).click()")
    wait_for(lambda: f"{other}.pdf" in rig.pane_text())


def test_tag_edits_reach_the_service_and_the_pane_without_polling(rig):
    rig.engine.scores = {**rig.engine.scores, "country": {"Atlantis": 0.9}}
    key = rig.coded_paper()
    rig.serve()
    rig.open(key)
    rig.zotero.remove_tag(key, "? outcome: pain")
    wait_for(lambda: "✕pain" in rig.pane_text())
    rig.zotero.rename_tag_everywhere("? country: Atlantis", "country: Atlantis")
    wait_for(lambda: "✓Atlantis" in rig.pane_text())
    rig.zotero.trash(key)
    wait_for(lambda: not rig.paper(key).present)


def test_decisions_made_while_the_service_is_down_count_once(rig):
    key = rig.coded_paper()
    rig.serve()
    rig.open(key)
    rig.stop_serving()
    rig.press("a", "r")
    wait_for(lambda: rig.zotero.tags(key) == {"design: RCT", "? outcome: sleep", WAITING})
    assert "not answering" in rig.pane_text()
    rig.restart_addon()
    rig.open(key)
    rig.press("a")
    wait_for(lambda: "outcome: sleep" in rig.zotero.tags(key))
    assert rig.verdicts(key) == []
    rig.serve()
    wait_for(lambda: "not answering" not in rig.pane_text() and rig.verdicts(key))
    rig.sync()
    assert sorted(rig.verdicts(key)) == [
        ("design", "RCT", "yes"),
        ("outcome", "pain", "no"),
        ("outcome", "sleep", "yes"),
    ]


def test_a_held_change_is_decided_in_the_pane(make_rig):
    rig = make_rig(bulk_limit=1)
    keys = [rig.coded_paper(), rig.coded_paper()]
    for key in keys:
        rig.zotero.remove_tag(key, "? outcome: pain")
    rig.sync()
    rig.serve()
    rig.open(keys[0])
    assert "2 papers wait" in rig.pane_text() and rig.verdicts(keys[0]) == []
    rig.click("Count as Checked")
    wait_for(lambda: "✕pain" in rig.pane_text())
    assert [rig.verdicts(key) for key in keys] == [[("outcome", "pain", "no")]] * 2


def test_a_double_click_confirms_a_paper_and_does_not_reopen_it(rig):
    key = rig.coded_paper()
    rig.serve(passes=False)
    rig.open(key)
    click = """await Zotero.Promise.delay(500);
        const { x, y } = pane().querySelector(".tw-toolbar button").getBoundingClientRect();
        for (const type of ["mousedown", "mouseup"]) window.windowUtils.sendMouseEvent(type, x + 9, y + 9, 0, %d, 0);"""
    rig.run(click % 1)
    wait_for(lambda: "Reopen Paper" in rig.pane_text())
    rig.run(click % 2)
    rig.press("?")  # commands take turns, so the click is over when this shows
    wait_for(lambda: "Next Label" in rig.pane_text())
    assert rig.view(key).status == "checked"
    rig.press("?")


def test_a_pane_that_is_out_of_date_records_nothing(rig):
    key = rig.coded_paper()
    rig.serve(passes=False)
    rig.open(key)
    rig.press("l")
    wait_for(lambda: rig.run("return document.activeElement.matches('.tw-picker > *')"))
    rig.act(key, "accept", field="design", label="cohort")
    before = rig.verdicts(key)
    rig.type("survey")
    wait_for(lambda: "✓cohort" in rig.pane_text())
    assert rig.verdicts(key) == before and "changed" in rig.pane_text()


def test_a_full_text_is_excluded_with_a_reason_and_taken_back_in(rig):
    key = rig.coded_paper()
    rig.serve(passes=False)
    rig.open(key)
    rig.press()
    rig.click("Exclude…")
    rig.type("Only a protocol")
    wait_for(lambda: "excluded from trials: Only a protocol" in rig.zotero.tags(key))
    rig.restart_addon()
    rig.await_words(key, "Reason: Only a protocol")
    rig.press()
    rig.click("Take Back In")
    wait_for(lambda: rig.zotero.tags(key) == {*SUGGESTED, WAITING})


def test_markup_in_a_paper_or_a_label_is_shown_as_text(rig):
    rig.engine.scores = {"country": {MARKUP: 0.9}}
    key = rig.coded_paper(abstract=MARKUP)
    rig.serve()
    rig.open(key)
    assert rig.pane_text().count(MARKUP) >= 2
    assert rig.run("return pane().querySelectorAll('img, b').length") == 0


def test_columns_sort_and_ask_nothing(rig):
    for title, design in (("A", "survey"), ("B", "cohort"), ("C", "RCT")):
        rig.engine.by_title[title] = {"design": {design: 0.9}}
        rig.add_paper(title=title)
    rig.sync()
    rig.serve(passes=False)
    find = "ZoteroPane.itemsView._getColumns().find((each) => each.label === 'design (trials)')"
    wait_for(lambda: rig.run(f"return Boolean({find})") and "/addon/overview" in rig.requests)
    rig.run(f"await ZoteroPane.collectionsView.selectCollection(findCollection('{rig.collection}').id)")
    rig.requests.clear()
    script = f"""const view = ZoteroPane.itemsView, {{ dataKey }} = {find};
        await view.waitForLoad();
        const columns = view.tree._columns, index = columns.getAsArray().findIndex((c) => c.dataKey === dataKey);
        if (columns.getAsArray()[index].hidden) columns.toggleHidden(index);
        await columns.toggleSort(index);
        await Zotero.Promise.delay(1000);
        return view.getSortedItems().map((item, row) => [item.getField("title"), view.getCellText(row, dataKey)]);"""
    assert rig.run(script) == [["B", "? cohort"], ["C", "? RCT"], ["A", "? survey"]]
    assert not [path for path in rig.requests if "/papers" in path]


def test_accepting_without_checking_asks_first_and_teaches_nothing(rig):
    key = rig.coded_paper()
    rig.serve()
    rig.open(key)
    rig.answer_dialogs("accept")
    rig.choose("zotero-itemmenu", "Accept Without Checking…")
    wait_for(lambda: CHECKED in rig.zotero.tags(key))
    assert "never learnt from" in rig.dialogs()[0]
    assert all(each.unchecked for each in history(rig, key)) and rig.examples() == {}
    rig.choose("zotero-itemmenu", "Undo Last Decision")
    wait_for(lambda: rig.zotero.tags(key) == {*SUGGESTED, WAITING})
    rig.choose("zotero-itemmenu", "Code Again")
    wait_for(lambda: len(rig.engine.coded) == 2)


def test_a_review_is_started_from_a_collections_menu(rig):
    collection = rig.zotero.create_collection("Generation")
    key = rig.zotero.add_paper(collection, "A paper", "An abstract.")
    rig.serve()
    rig.run(f"await ZoteroPane.collectionsView.selectCollection(findCollection('{collection}').id)")
    rig.answer_dialogs("accept", "accept")
    rig.choose("zotero-collectionmenu", "Start a Review…")
    chooser = """const list = [...Services.wm.getEnumerator(null)].find((w) => /selectDialog/.test(w.location));
        const first = list?.document.querySelector("richlistitem label")?.value;
        if (first) list.document.querySelector("dialog").acceptDialog();
        return first;"""
    assert wait_for(lambda: rig.run(chooser)).startswith("ctg – Controllable text generation")
    wait_for(lambda: "❓ Generation" in rig.zotero.tags(key))
    assert "gets one note" in rig.dialogs()[1]
    assert [review.name for review in reviews.every(rig.workspace.db)] == ["trials", "Generation"]


def test_pairing_takes_effect_only_with_consent(rig):
    rig.serve()
    rig.set_pref("token", "")
    client = rig.workspace.client(rig.review)
    rig.run(f"Services.env.set('TAGWRIGHT_HOME', {json.dumps(str(pairing_file(rig.home).parent))})")
    rig.run("Zotero.Utilities.Internal.openPreferences('tagwright-settings')")
    page = "Services.wm.getMostRecentWindow('zotero:pref')?.document.getElementById('tagwright-settings-page')"
    for button in ("cancel", "accept"):
        assert "not paired" in client.addon_absence()
        wait_for(lambda: rig.run(f"return {page}?.textContent.includes('not paired')"))
        rig.answer_dialogs(button)
        rig.run(f"const button = {page}.querySelector('button'); window.setTimeout(() => button.doCommand())")
        wait_for(lambda: rig.dialogs() and rig.run("return ![...Services.wm.getEnumerator(null)].some((w) => w.args)"))
    wait_for(lambda: rig.run(f"return {page}.textContent.includes('Connected')"))
    assert client.addon_absence() == "" and "Review: trials" in rig.run(f"return {page}.textContent")
    rig.run("Services.wm.getMostRecentWindow('zotero:pref').close()")


def test_shutting_down_leaves_nothing_behind(rig):
    key = rig.coded_paper()
    rig.serve()
    rig.open(key)
    traces = """return [
        document.querySelectorAll('[id^="tagwright"], link[href*="tagwright"], item-pane-custom-section').length,
        Zotero.ItemTreeManager.getCustomColumns().length,
        Zotero.PreferencePanes.pluginPanes.length,
        Number("/tagwright/write" in Zotero.Server.Endpoints),
    ]"""
    assert all(rig.run(traces))
    rig.switch_addon(False)
    try:
        wait_for(lambda: not any(rig.run(traces)))
        rig.requests.clear()
        rig.zotero.add_tag(key, "design: cohort")
        rig.run("await Zotero.Promise.delay(5000)")
        assert rig.requests == []
    finally:
        rig.switch_addon(True)
