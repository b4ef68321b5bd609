"""The dashboard on a bare gateway: signing in, staying inert, keys, dictation and breaks."""

import json
import signal

from playwright.sync_api import expect

from tests.rig.dialogue import Reply
from tests.support.browser import DESKTOP
from tests.support.model import serving

HOSTILE = [
    "<script>document.title = 'run'</script><img src=/x onerror=\"document.title = 'run'\">",
    "[click](javascript:alert(1)) <https://example.com> ![leak](/leak) [ref]",
    "[ref]: /hidden and https://example.com/__init__.py?a=*b*c&d=%41",
    "rm *.py and *.md; 2*3*4",
    "<style>body { display: none }</style><form><button>Allow</button></form>",
]
LOG_ANY_OFFLINE = """
new MutationObserver(() => document.body?.textContent.includes("Offline") && console.log("Offline"))
  .observe(document, { subtree: true, childList: true, characterData: true });
"""


def contents(dashboard):
    return dashboard.conversation.locator(".as-typed")


def test_a_link_signs_in_once_and_each_room_has_its_own_sign_in(sandbox, browse):
    sandbox.gateway()
    assert "listening" in sandbox.start("csp", "gateway", "--room", "other").stdout.readline()
    url = sandbox.call("link.create")["url"]
    owner, guest = browse(), browse()
    owner.page.goto(url)
    owner.send("hello")
    assert owner.page.evaluate("[location.hash, document.cookie]") == ["", ""]

    guest.page.goto(url)
    expect(guest.page.get_by_role("alert")).to_contain_text("used already")
    guest.sign_in(sandbox, "--viewer")
    expect(contents(guest)).to_have_text("hello")
    expect(guest.page.get_by_text("read-only")).to_be_visible()
    expect(guest.input).to_have_count(0)

    logged = []
    owner.page.on("console", lambda message: logged.append(message.text))
    owner.page.add_init_script(LOG_ANY_OFFLINE)
    owner.sign_in(sandbox, "--room", "other").go("History").get_by_role("link", name="work").click()
    expect(contents(owner)).to_have_text("hello")
    assert "Offline" not in logged
    elsewhere = owner.context.new_page()
    elsewhere.goto(sandbox.call("link.create", name="dana")["url"])
    expect(owner.page.get_by_role("main")).to_contain_text("leads to the room work, as dana")
    elsewhere.close()
    owner.button("Open it").click()
    owner.button("Sign out").click()
    expect(owner.page.get_by_role("heading", name="Sign in")).to_be_visible()
    owner.page.goto(json.loads(sandbox.csp("status", "--json", "--room", "other").stdout)["url"])
    expect(owner.conversation).to_be_visible()


def test_html_links_and_images_stay_text(sandbox, browse):
    sandbox.gateway()
    dashboard = browse().sign_in(sandbox)
    fence = '```html" onclick="alert(1)\n<b>code</b>\n```\n\n| a |\n|--:|\n| 1 |'
    for text in ("\n\n".join(HOSTILE), "\n\n".join([*HOSTILE, fence])):
        shown = dashboard.message(sandbox.call("message.send", content=text)["seq"])
        for line in HOSTILE:
            expect(shown).to_contain_text(line)
        body = shown.locator(".prose, .as-typed")
        assert not body.locator("a, img, script, style, form, button, [onclick]").count()
    expect(shown.get_by_role("table")).to_be_visible()  # so the second was taken as Markdown
    shown.get_by_role("button", name="as typed").click()
    assert body.text_content() == text
    assert all(
        "/static/" in url or url.endswith(("/", "/enter", "/rpc")) for url in dashboard.fetched
    )


def test_the_dashboard_is_usable_by_keys_and_by_a_screen_reader(sandbox, browse):
    sandbox.gateway()
    sandbox.call("seat.add", name="ann", profile="any")
    dashboard = browse(DESKTOP).sign_in(sandbox)
    keys = dashboard.page.keyboard
    keys.press("Tab")
    keys.press("Enter")  # Skip to the input
    expect(dashboard.input).to_be_focused()
    keys.type("@a")
    expect(dashboard.page.get_by_role("option")).to_have_text(["@ann", "@all", "@auto"])
    keys.press("ArrowDown")
    expect(dashboard.page.get_by_role("option", selected=True)).to_have_text("@all")
    keys.press("Tab")
    keys.type("one")
    keys.press("Shift+Enter")
    keys.type("two\n")
    expect(contents(dashboard)).to_have_text("one two")
    assert sandbox.log()[-1]["content"] == "one\ntwo"

    sandbox.call("seat.remove", seat="ann")
    expect(dashboard.page.get_by_role("log")).to_contain_text("ann left")
    for view in ("Seats", "Run", "Usage", "History"):
        expect(dashboard.go(view)).not_to_be_empty()
        tree = dashboard.page.locator("body").aria_snapshot()
        for role in ("button", "textbox", "combobox", "searchbox", "checkbox", "img"):
            assert tree.count(f"- {role}") == tree.count(f'- {role} "'), tree  # each has a name


def test_dictation_adds_to_the_draft_and_sends_nothing(sandbox, browse):
    """A phone's dictation composes text, as an input method does. The speech service is a stub."""
    sandbox.gateway()
    dashboard = browse(DESKTOP)
    dashboard.page.add_init_script(
        "window.SpeechRecognition = class { start() { window.speech = this } abort() {} }"
    )
    dashboard.sign_in(sandbox).input.focus()
    input_method = dashboard.context.new_cdp_session(dashboard.page)
    for guess in ("wreck a", "wreck a nice"):
        ends = {"selectionStart": len(guess), "selectionEnd": len(guess)}
        input_method.send("Input.imeSetComposition", {"text": guess, **ends})
        expect(
            dashboard.message(sandbox.call("message.send", content="news")["seq"])
        ).to_be_visible()
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    input_method.send("Input.insertText", {"text": "recognise"})

    dashboard.button("Dictate").click()
    dashboard.page.evaluate(
        "speech.onresult({resultIndex: 0, results: [[{transcript: 'speech'}]]})"
    )
    expect(dashboard.input).to_have_value("recognise speech")
    dashboard.page.evaluate("speech.onerror({error: 'not-allowed'})")
    expect(dashboard.page.get_by_role("alert")).to_contain_text(
        "is not allowed to use the microphone"
    )
    dashboard.page.reload()
    expect(dashboard.input).to_have_value("recognise speech")
    assert [message["content"] for message in sandbox.log()] == ["news", "news"]


def test_lines_go_in_order_and_past_one_that_is_refused(sandbox, browse):
    gateway = sandbox.gateway()
    dashboard = browse(DESKTOP).sign_in(sandbox)
    dashboard.input.press_sequentially("one")
    expect(dashboard.button("Send")).to_be_enabled()  # the page is connected
    gateway.send_signal(signal.SIGSTOP)
    dashboard.input.press_sequentially("\ntwo\n@ann three\nfour\nfi")
    gateway.send_signal(signal.SIGCONT)
    expect(dashboard.page.get_by_role("alert")).to_contain_text("Nobody here is called @ann")
    expect(contents(dashboard)).to_have_text(["one", "two", "four"])
    dashboard.page.reload()
    expect(dashboard.input).to_have_value("fi")
    expect(dashboard.button("Edit")).to_be_disabled()
    dashboard.input.clear()
    dashboard.button("Edit").click()
    expect(dashboard.input).to_have_value("@ann three")
    sandbox.call("seat.add", name="ann", profile="any")
    dashboard.button("Send").click()
    expect(contents(dashboard)).to_have_text(["one", "two", "four", "three"])
    assert sandbox.log()[-1]["to"] == ["ann"]


def test_after_a_sleep_or_a_crash_nothing_is_missed_or_doubled(sandbox, browse):
    gateway, dashboard, frames = sandbox.gateway(), browse(), []
    dashboard.page.on(
        "websocket", lambda s: s.on("framesent", lambda f: frames.append(json.loads(f)))
    )
    dashboard.page.clock.install()
    dashboard.sign_in(sandbox).send("one")
    expect(contents(dashboard)).to_have_text("one")

    gateway.send_signal(signal.SIGSTOP)  # the socket stays open, as it seems to a phone that wakes
    dashboard.input.fill("two")
    dashboard.button("Send").click()
    dashboard.page.clock.run_for(20_000)
    expect(dashboard.offline).to_be_visible()
    expect(dashboard.page.get_by_role("alert")).to_contain_text("You can send it again")
    gateway.send_signal(signal.SIGCONT)
    expect(contents(dashboard)).to_have_text(["one", "two"])  # it had arrived after all
    dashboard.button("Send").click()
    expect(dashboard.input).to_have_value("")

    dashboard.context.route("**/rpc", lambda route: route.abort())
    gateway.kill()
    gateway.wait()
    expect(dashboard.offline).to_be_visible()
    sandbox.gateway()
    for text in ("three", "four"):
        sandbox.call("message.send", content=text)
    last_seen = dashboard.seqs()[-1]
    dashboard.context.unroute("**/rpc")
    expect(contents(dashboard)).to_have_text(["one", "two", "three", "four"])
    expect(dashboard.offline).to_be_hidden()
    follows = [frame["params"] for frame in frames if frame["method"] == "timeline.follow"]
    assert follows[-1] == {"after": last_seen}


def test_an_api_seats_reply_shows_while_it_is_written(sandbox, browse):
    with serving(sandbox.root / "turns.jsonl") as model:
        sandbox.configure(f'[providers.stub]\nurl = "{model.url}/v1"\n')
        model.script = lambda _: Reply("**So far** <img src=/x> " * 20, seconds=60)
        sandbox.up("ann=api:stub/one", wait=False)
        dashboard = browse().sign_in(sandbox)
        dashboard.send("Go")
        partial = dashboard.conversation.locator("[aria-busy]")
        expect(partial.locator("strong").first).to_have_text("So far")
        expect(partial.locator("img")).to_have_count(0)
        model.script = lambda _: Reply("Stopped.")
        sandbox.call("message.send", content="Stop", urgent=True)
        expect(dashboard.conversation).to_contain_text("Stopped.")
        expect(partial).to_have_count(0)
