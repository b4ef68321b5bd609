"""A long history on the dashboard. `bin/bench` has its speed."""

from pathlib import Path

from playwright.sync_api import expect

MOST_ITEMS = 200
SHUFFLE = Path(__file__).with_name("shuffle.js").read_text()


def fill(sandbox, texts):
    earlier = ({"time": 0, "from": "ann", "to": [], "content": t, "key": t} for t in texts)
    sandbox.call("message.import", messages=list(earlier))


def test_scrolling_shows_every_message_once_and_holds_the_readers_place(sandbox, browse):
    sandbox.gateway()
    fill(sandbox, [f"note {number}" for number in range(300)])
    every = [message["seq"] for message in sandbox.call("message.list", limit=300)["messages"]]
    dashboard = browse().sign_in(sandbox)
    expect(dashboard.message(every[-1])).to_be_in_viewport()

    while (first := dashboard.seqs()[0]) != every[0]:
        dashboard.conversation.evaluate("box => box.scrollTop = 0")
        expect(dashboard.message(first - 1)).to_be_attached()
        expect(dashboard.message(first)).to_be_in_viewport()
        shown = dashboard.seqs()
        assert shown == every[every.index(shown[0]) :][:MOST_ITEMS]

    place = dashboard.message(first + 30).bounding_box()
    newest = sandbox.call("message.send", content="meanwhile")["seq"]
    expect(dashboard.button("1 new message")).to_be_visible()
    assert dashboard.message(first + 30).bounding_box() == place
    while (last := dashboard.seqs()[-1]) != newest:
        dashboard.conversation.evaluate("box => box.scrollTop = box.scrollHeight")
        expect(dashboard.message(last + 1)).to_be_attached()
    assert dashboard.seqs() == [*every, newest][-MOST_ITEMS:]
    assert dashboard.page.evaluate(SHUFFLE) == "whole"


def test_a_search_or_a_title_leads_to_its_place(sandbox, browse):
    sandbox.gateway()
    fill(sandbox, ["About caches", *(f"a Needle (no. {n})" for n in range(25))])
    sandbox.call("room.clear")
    fill(sandbox, ["About locks", *(f"hay {n}" for n in range(100))])
    dashboard = browse().sign_in(sandbox)
    history = dashboard.go("History")
    titles = history.get_by_role("list", name="Conversations").locator("b")
    expect(titles).to_have_text(["About locks", "About caches"])
    titles.last.click()
    expect(dashboard.conversation.get_by_text("About caches")).to_be_in_viewport()
    dashboard.button("Latest").click()
    expect(dashboard.conversation.get_by_text("hay 99")).to_be_in_viewport()

    dashboard.page.go_back()
    history.get_by_role("searchbox").fill("needle (NO")
    expect(history.locator("mark")).to_have_text(["Needle", "(no"] * 20)
    expect(history.get_by_role("status")).to_contain_text("More than 20 messages")
    dashboard.button("Older").click()
    expect(history.locator("mark")).to_have_count(2 * 5)
    history.get_by_role("button", name="(no. 3)").click()
    found = dashboard.conversation.get_by_role("article").filter(has_text="(no. 3)")
    expect(found).to_be_focused()
    expect(found).to_be_in_viewport()


def test_a_search_of_everything_shows_code_as_text_and_leads_to_a_message(sandbox, browse):
    sandbox.write("work/.git/HEAD", "")
    sandbox.write("work/shop.js", "// rebates\nconst rebate = () => '<img src=x>';\n")
    sandbox.gateway()
    sandbox.call("memory.add", text="Rebates end in May.")
    fill(sandbox, ["Who owns the rebates?", *(f"hay {n}" for n in range(60))])
    dashboard = browse().sign_in(sandbox)
    history = dashboard.go("History")
    dashboard.button("Everything").click()
    history.get_by_role("searchbox").fill("rebate (")
    results = history.get_by_role("list", name="Results")
    for shown in ("shop.js:1", "<img src=x>", "MEMORY.md:", "Rebates end in May."):
        expect(results).to_contain_text(shown)
    results.get_by_role("button", name="Who owns").click()
    expect(dashboard.conversation.get_by_text("Who owns the rebates?")).to_be_in_viewport()
    dashboard.go("History").get_by_role("searchbox").fill("hay")
    expect(history.get_by_role("status")).to_have_text("The best 12 results")
