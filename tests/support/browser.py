"""The system's Chromium, on a room's dashboard."""

import contextlib
import copy
import shutil

from playwright.sync_api import expect, sync_playwright

from tests.support.sandbox import PATIENCE, until

PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1440, "height": 900}}
# The first is the same engine without the browser's own interface, and needs a third less CPU.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")

expect.set_options(timeout=PATIENCE * 1000)


@contextlib.contextmanager
def open_chromium():
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    with sync_playwright() as playwright:
        where = {"executable_path": program} if program else {"channel": "chrome"}
        with playwright.chromium.launch(**where) as browser:
            yield browser


class SlowLink:
    """Stands between a page and its WebSocket, and can hold back what the gateway sends."""

    def __init__(self, page):
        self._held = None
        page.route_web_socket("**/rpc", self._connect)

    def _connect(self, socket):
        self._to_page = socket
        socket.connect_to_server().on_message(self._pass_on)

    def _pass_on(self, frame):
        if self._held is None:
            self._to_page.send(frame)
        else:
            self._held.append(frame)

    def hold(self):
        self._held = []

    def release(self):
        frames, self._held = self._held, None
        for frame in frames:
            self._to_page.send(frame)

    def release_only(self, page, words):
        """Wait for a frame that has these words, and let it alone through."""

        def find():
            page.title()  # Playwright runs its handlers only during a call
            return next((frame for frame in self._held if words in frame), None)

        frame = until(find, words)
        self._held.remove(frame)
        self._to_page.send(frame)

    def cut(self):
        """Lose what was held back, and break the connection."""
        self._held = None
        self._to_page.close()


class Dashboard:
    """One browser profile. `faults` are its uncaught errors and breaches of the page's policy."""

    def __init__(self, browser, device=PHONE, **options):
        self.context = browser.new_context(**device, **options)
        self.context.set_default_timeout(PATIENCE * 1000)
        self.faults, self.fetched = [], []
        self._open_page()

    def _open_page(self):
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("console", self._note)
        self.page.on("request", lambda request: self.fetched.append(request.url))
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.input = self.page.get_by_role("textbox", name="Message")
        self.conversation = self.region("Conversation")
        self.approval = self.region("Needs approval")
        self.offline = self.page.get_by_text("Offline. Reconnecting")

    def _note(self, message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            self.faults.append(message.text)

    def sign_in(self, sandbox, *flags):
        self.page.goto(sandbox.csp("web", "--print", *flags).stdout.strip())
        expect(self.conversation).to_be_visible()
        return self

    def enter(self, sandbox):
        """Sign in without the time that `csp web` takes to start."""
        self.page.goto(sandbox.call("link.create")["url"])
        expect(self.conversation).to_be_visible()
        return self

    def second_tab(self):
        tab = copy.copy(self)
        tab._open_page()
        tab.page.goto(self.page.url)
        return tab

    def double_tap(self, button, between):
        """Tap twice on one spot. The second tap comes 200 ms after `between` is true."""
        button.click(trial=True)
        self.stop_the_clock()
        spot = self.tap_at(button)
        self.once_true(between)
        self.page.clock.run_for(200)
        self.page.touchscreen.tap(*spot)
        self.page.clock.resume()

    def stop_the_clock(self):
        """Time then passes for the page only in `once_true`, or by its clock's `run_for`."""
        self.page.clock.pause_at(self.page.evaluate("Date.now()") / 1000 + 3)

    def once_true(self, condition):
        """Wait for it, and let as little of the page's time pass as it takes."""

        def has_come():
            self.page.clock.run_for(20)  # the page's effects wait for a frame
            return condition()

        until(has_come, "the page to change")

    def tap_at(self, button):
        """Tap its middle, be it on or off. Return the spot."""
        box = button.bounding_box()
        spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.touchscreen.tap(*spot)
        return spot

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def go(self, view):
        self.page.get_by_role("navigation").get_by_role("button", name=view).click()
        return self.region(view)

    def send(self, text):
        self.input.fill(text)
        self.button("Send").click()
        expect(self.input).to_have_value("")

    def message(self, seq):
        return self.conversation.locator(f'[data-seq="{seq}"]')

    def seqs(self, kind="[data-seq]"):
        return self.conversation.locator(kind).evaluate_all("all => all.map(n => +n.dataset.seq)")

    def close(self):
        self.context.close()
        assert not self.faults
