"""The dashboard in Chromium, on a long history: opening, scrolling and searching."""

import contextlib
import itertools
import random
from functools import partial

from tests.support.browser import Dashboard, open_chromium
from tools.bench import journals
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.sampling import medians, milliseconds
from tools.bench.stage import Stage

BATCH = 1000
RAREST = "xylophone"
# Both time themselves in the page, since Playwright's waits poll too seldom for that.
UNTIL = """
  const until = async (isSo) => { while (!isSo()) await new Promise(requestAnimationFrame) };
  const first = () => document.querySelector("article")?.dataset.seq;"""
OPENED = f"async () => {{ {UNTIL} await until(first); return performance.now() }}"
SCROLLED = f"""async (box) => {{ {UNTIL}
  const [began, before] = [performance.now(), first()];
  box.scrollTop = 0;
  await until(() => first() !== before);
  return performance.now() - began }}"""


def measure(effort):
    many, few = effort.of(100_000), effort.of(2000)
    with contextlib.ExitStack() as stack:
        chromium = stack.enter_context(open_chromium())
        rooms = [stack.enter_context(_Room()) for _ in range(2)]
        for room, count in zip(rooms, (many, few), strict=True):
            room.fill(count)
            room.phone = stack.enter_context(contextlib.closing(Dashboard(chromium))).sign_in(room)
        for work, trial, rounds in (
            ("The dashboard opens", _Room.open, 9),
            ("It scrolls to an older page", _Room.scroll, 30),
            ("A search for a common word", _Room.search, 30),
        ):
            at_many, at_few = medians(effort.of(rounds), *(partial(trial, r) for r in rooms))
            baseline, target = Baseline(f"at {few:,}", at_few), Target("at most", 1.5)
            yield Figure(f"{work} at {many:,} messages", at_many, "ms", baseline, target)
        long = rooms[0]
        scan, read = medians(effort.of(5), partial(long.search, RAREST), long.read)
        work = f"A search through all {many:,} ({long.room.journal.stat().st_size / 1e6:.0f} MB)"
        yield Figure(work, scan, "ms", Baseline("`in` on the file's lowered text", read))


class _Room(Stage):
    def fill(self, count):
        self.gateway()
        chance = random.Random(0)
        texts = itertools.chain([RAREST], (journals.prose(chance, 60) for _ in range(count - 1)))
        earlier = (
            {"time": 0, "from": "ada", "to": [], "content": text, "key": str(number)}
            for number, text in enumerate(texts)
        )
        while batch := list(itertools.islice(earlier, BATCH)):
            assert self.call("message.import", messages=batch)["stored"] == len(batch)

    def open(self):
        self.phone.page.reload(wait_until="commit")
        return self.phone.page.evaluate(OPENED)

    def scroll(self):
        return self.phone.conversation.evaluate(SCROLLED)

    def search(self, word="cache"):
        def find():
            assert word in self.call("message.list", words=word, limit=20)["messages"][0]["content"]

        return milliseconds(find)

    def read(self):
        return milliseconds(lambda: RAREST in self.room.journal.read_text().lower())
