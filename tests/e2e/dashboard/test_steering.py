"""The dashboard on a room of scripted seats in tmux, at a phone's size and a desktop's."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE

REPLY = r"**Fixed**\n```python\ndef f(): pass\n```\n```diff\n-old\n+new\n```\n" + "wide" * 80
VOTE = """
roles: {agents: 2+}
steps:
  - {id: propose, ask: agents, sealed: true, prompt: "say:the plan of {{ seat }}"}
  - {id: choose, vote: propose, by: human}
"""


def is_within_the_screen(dashboard):
    return dashboard.page.evaluate(
        "[...document.querySelectorAll('html, .panel, .timeline > *')]"
        ".every(box => box.scrollWidth <= box.clientWidth)"
    )


@pytest.mark.parametrize(("device", "scheme"), [(PHONE, "light"), (DESKTOP, "dark")])
def test_a_room_is_followed_and_steered(sandbox, tui, browse, device, scheme):
    sandbox.write("csp/modes/choose.yaml", VOTE)
    sandbox.up(tui("ann"), tui("bob"))
    dashboard = browse(device, color_scheme=scheme).sign_in(sandbox)
    for part in (converse, approve, watch_the_seats, run_a_mode, limit_spending):
        part(dashboard, sandbox, tui)
        assert is_within_the_screen(dashboard)
        if device is PHONE:
            dashboard.go("Chat")
    assert {url.split("/")[2] for url in dashboard.fetched} == {dashboard.page.url.split("/")[2]}


def converse(dashboard, sandbox, tui):
    dashboard.input.press_sequentially("@an")
    dashboard.page.get_by_role("option", name="@ann").click()
    expect(dashboard.input).to_have_value("@ann ")
    dashboard.send(f"@ann say:{REPLY}")
    reply = dashboard.conversation.get_by_role("article").nth(1)
    expect(reply.locator("strong")).to_have_text("Fixed")
    expect(reply.locator(".hljs-keyword").first).to_have_text("def")
    expect(reply.locator(".hljs-addition")).to_have_text("+new")
    expect(dashboard.conversation).to_contain_text("ann answered")

    dashboard.input.fill("@bbo hello")
    dashboard.button("Send").click()
    expect(dashboard.page.get_by_role("alert")).to_contain_text("Nobody here is called @bbo")
    expect(dashboard.input).to_have_value("@bbo hello")


def approve(dashboard, sandbox, tui):
    dashboard.send("@ann @bob dialog")
    expect(dashboard.button("Next (1 of 2)")).to_be_visible()
    expect(dashboard.approval).to_contain_text("Run it? (y/n)")
    first, second = (a["seat"] for a in sandbox.call("approval.list")["approvals"])
    if dashboard.page.viewport_size == PHONE["viewport"]:
        for width, height in ((390, 400), (844, 390), (320, 568), (390, 844)):
            dashboard.page.set_viewport_size({"width": width, "height": height})
            for needed in (dashboard.button("Allow"), dashboard.input, dashboard.button("Chat")):
                expect(needed).to_be_in_viewport(ratio=1)
    expect(dashboard.button("Allow")).to_be_enabled()
    dashboard.page.clock.install()
    dashboard.page.clock.pause_at(dashboard.page.evaluate("Date.now()") / 1000 + 3)
    dashboard.button("Allow").click()
    expect(dashboard.approval.get_by_role("heading")).to_contain_text(second)
    expect(dashboard.button("Allow")).to_be_disabled()  # so a double tap cannot answer both
    dashboard.page.clock.resume()
    dashboard.button("Deny").click()
    expect(dashboard.approval).to_be_hidden()
    sandbox.await_idle()
    keys = [[e["dialog"] for e in tui.events(seat) if "dialog" in e] for seat in (first, second)]
    assert keys == [["y"], ["n"]]


def watch_the_seats(dashboard, sandbox, tui):
    dashboard.go("Seats")
    ann = dashboard.region("ann")
    dashboard.button("Pause ann").click()
    expect(ann).to_contain_text("paused")
    sandbox.send("say:seen from afar", to="ann")
    expect(ann).to_contain_text("1 waiting")
    dashboard.button("Resume ann").click()
    expect(ann.get_by_role("group", name="The terminal of ann")).to_contain_text("seen from afar")
    sandbox.await_idle()


def run_a_mode(dashboard, sandbox, tui):
    panel = dashboard.go("Run")
    panel.get_by_label("Mode").select_option("choose")
    panel.get_by_label("Topic").fill("Tabs?")
    dashboard.button("Start choose").click()
    expect(dashboard.region("Progress")).to_contain_text("Step choose")
    dashboard.button("Your turn: answer in the chat").click()
    expect(dashboard.conversation).to_contain_text("Your turn, in step choose")
    dashboard.send("VOTE: A")
    expect(dashboard.conversation.get_by_role("list", name="Tally")).to_contain_text("wins")
    revealed = dashboard.conversation.get_by_role("group", name="Sealed answers: propose")
    left, right = (answer.bounding_box() for answer in revealed.get_by_role("article").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]

    dashboard.send("/mode debate hang")
    dashboard.go("Run")
    dashboard.button("Skip ann").click()
    expect(panel).to_contain_text("ann was skipped")
    dashboard.button("End the run").click()
    expect(dashboard.region("Outcome")).to_contain_text("cancelled")


def limit_spending(dashboard, sandbox, tui):
    panel = dashboard.go("Usage")
    expect(panel.get_by_role("rowheader")).to_have_text(["ann", "bob"])
    # Somewhere on the chart is a bar in the first seat's colour.
    dashboard.page.wait_for_function(
        """() => {
          const canvas = document.querySelector(".chart canvas");
          if (!canvas) return false;
          const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
          const { color } = getComputedStyle(document.querySelector(".facts .name"));
          return data.join(", ").includes(color.slice(4, -1) + ", 255");
        }"""
    )
    budget = dashboard.region("The room's budget")
    budget.get_by_role("button", name="Change").click()
    budget.get_by_label("Tokens").fill("10")
    dashboard.button("Save").click()
    expect(budget).to_contain_text("of 10")
    expect(dashboard.page.get_by_role("banner")).to_contain_text("The room's budget is spent")
