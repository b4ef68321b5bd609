"""Double taps, and answers that are slow to come."""

import re

from playwright.sync_api import expect

from tests.support.browser import SlowLink

IN_TURN = "steps: [{id: say, ask: agents, prompt: Speak}]"
TOGETHER = "steps: [{id: say, ask: agents, together: true, prompt: Speak}]"


def passed_over(sandbox):
    return [entry["seat"] for entry in sandbox.call("run.get")["passed_over"]]


def test_a_double_tap_skips_one_seat(bare_room, browse):
    phone = browse()
    phone.page.clock.install()
    phone.enter(bare_room).go("Run")
    for source in (IN_TURN, TOGETHER):  # bob's button appears where ann's was, or moves there
        bare_room.call("run.start", mode="m", topic="Tabs?", source=source, replaces=True)
        expect(phone.button("Skip ann")).to_be_visible()
        phone.double_tap(phone.button("Skip ann"), phone.button("Skip ann").is_hidden)
        expect(phone.button("Skip bob")).to_be_enabled()
        assert passed_over(bare_room) == ["ann"]


def test_a_double_tap_leaves_a_seat_paused(bare_room, browse):
    phone = browse()
    phone.page.clock.install()
    phone.enter(bare_room).go("Seats")
    phone.double_tap(phone.button("Pause ann"), phone.button("Resume ann").is_visible)
    expect(phone.button("Resume ann")).to_be_enabled()
    assert bare_room.seat("ann")["paused"]


def test_an_old_answer_never_shows_under_a_new_question(bare_room, browse):
    for text in ("apples", "pears"):
        bare_room.call("message.send", content=text)
    phone = browse()
    link = SlowLink(phone.page)
    usage = phone.enter(bare_room).go("Usage")
    expect(usage.get_by_role("table")).to_be_visible()
    link.hold()
    phone.button("Week").click()
    expect(usage.get_by_role("status")).to_have_text("Loading…")
    expect(usage.get_by_role("table")).to_have_count(0)
    link.release()
    expect(usage.get_by_role("table")).to_be_visible()

    history = phone.go("History")
    history.get_by_role("searchbox").press_sequentially("apples")
    expect(history.locator("mark")).to_have_text("apples")
    link.hold()
    history.get_by_role("searchbox").fill("pears")
    assert "apples" not in history.inner_text()
    phone.context.route("**/enter", lambda route: route.abort())
    link.cut()
    expect(history.get_by_role("alert")).to_contain_text("unavailable while you are offline")
    phone.context.unroute("**/enter")
    expect(history.locator("mark")).to_have_text("pears")


def test_a_page_says_that_it_is_offline_only_while_it_is(bare_room, browse):
    phone = browse()
    link = SlowLink(phone.page)
    link.hold()
    phone.page.goto(bare_room.call("link.create")["url"])
    link.release_only(phone.page, '"method":"status"')
    expect(phone.conversation).to_be_visible()
    expect(phone.offline).to_have_count(0)
    link.release()

    phone.input.fill("hello")
    expect(phone.button("Send")).to_be_enabled()
    phone.context.route("**/enter", lambda route: route.abort())
    link.cut()
    expect(phone.offline).to_be_visible()
    phone.input.press("Control+Enter")
    expect(phone.page.get_by_text("You are offline")).to_be_visible()
    phone.context.unroute("**/enter")
    expect(phone.page.get_by_text(re.compile("offline", re.IGNORECASE))).to_have_count(0)
    expect(phone.input).to_have_value("hello")


def test_a_double_tap_just_after_a_view_has_opened_skips_one_seat(bare_room, browse):
    bare_room.call("run.start", mode="m", topic="Tabs?", source=IN_TURN)
    phone = browse()
    phone.page.clock.install()
    phone.enter(bare_room).stop_the_clock()
    phone.tap_at(phone.button("Run"))
    phone.once_true(phone.button("Skip ann").is_visible)
    phone.tap_at(phone.button("Skip ann"))
    phone.once_true(phone.button("Skip bob").is_visible)
    assert phone.button("Skip bob").is_disabled()


def test_a_double_tap_opens_a_form_and_completes_one_word(bare_room, browse):
    phone = browse()
    phone.page.clock.install()
    phone.enter(bare_room).input.press_sequentially("/paus")
    option = phone.page.get_by_role("option")
    phone.double_tap(option, option.filter(has_text="bob").is_visible)
    expect(phone.input).to_have_value("/pause ")

    phone.go("Usage")
    expect(phone.region("Spending").get_by_role("table")).to_be_visible()
    budget = phone.region("The room's budget")
    tokens = budget.get_by_label("Tokens")
    phone.double_tap(budget.get_by_role("button", name="Change"), tokens.is_visible)
    expect(budget.get_by_role("button", name="Cancel")).to_be_enabled()


def test_an_earlier_run_gives_way_to_a_new_one(bare_room, browse):
    for topic in ("Tabs?", "Spaces?"):
        bare_room.call("run.start", mode="m", topic=topic, source=IN_TURN)
        bare_room.call("run.end")
    phone = browse()
    panel = phone.enter(bare_room).go("Run")
    panel.get_by_role("button", name="Tabs?").click()
    expect(phone.region("Outcome")).to_contain_text("Tabs?")
    bare_room.call("run.start", mode="m", topic="Both?", source=IN_TURN)
    expect(phone.region("Progress")).to_contain_text("Both?")
    expect(phone.region("Outcome")).to_have_count(0)
    bare_room.call("run.end")
    expect(phone.region("Outcome")).to_contain_text("Both?")


def test_a_commands_output_names_its_line(bare_room, browse):
    phone = browse()
    link = SlowLink(phone.page)
    phone.enter(bare_room).input.fill("/usage")
    expect(phone.button("Send")).to_be_enabled()
    link.hold()
    for line in ("/usage", "/agents"):
        phone.send(line)
    link.release_only(phone.page, "TOKENS")
    output = phone.page.get_by_label("Output", exact=True)
    expect(output).to_contain_text(re.compile("^/usage.*TOKENS"))
    link.release()
    expect(output).to_contain_text(re.compile("^/agentsann"))
