"""Compare what the senders and the programs logged with each other, and with the journal."""

import json
import re
from collections import Counter
from itertools import pairwise

_WORD = re.compile(r"<[a-z]+-\d+>")


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


class Audit:
    def __init__(self, folder, journal, senders, seats):
        self.acknowledged = [a for name in senders for a in read_lines(folder / f"{name}.jsonl")]
        self._records = read_lines(journal)[1:]
        self._messages = [record for record in self._records if record["kind"] == "message"]
        self._seqs = {sent["word"]: sent["seq"] for sent in self.acknowledged}
        self.given = []  # of (seat, seq)
        self.replies = []  # that a program finished
        for seat in seats:
            self._read_transcript(seat, read_lines(folder / f"{seat}.jsonl"))
        self.meant = {(seat, sent["seq"]) for sent in self.acknowledged for seat in sent["to"]}
        self.unconfirmed = self._unconfirmed_by_a_death()

    def never_given(self):
        return self.meant - set(self.given)

    def faults(self, retried):
        """Each count must be 0. What was `retried` comes after later messages, as it must."""
        stored = Counter(message["content"] for message in self._messages)
        places = {(message["content"], message["seq"]) for message in self._messages}
        # Sorting by seat alone keeps each seat's own order.
        firsts = sorted(
            dict.fromkeys(g for g in self.given if g not in retried), key=lambda g: g[0]
        )
        return {
            "messages lost": len(self._seqs.items() - places),
            "messages doubled": sum(stored[word] > 1 for word in self._seqs),
            "deliveries lost": len(self.never_given()),
            "deliveries doubled": len(self.given) - len(set(self.given)),
            "deliveries out of order": sum(earlier > later for earlier, later in pairwise(firsts)),
            "deliveries to a wrong seat": len(set(self.given) - self.meant),
            "finished replies lost": sum(not stored[reply] for reply in self.replies),
            "replies doubled": sum(stored[reply] > 1 for reply in self.replies),
        }

    def replies_from_a_transcript(self):
        return sum(message["source"] == "transcript" for message in self._messages)

    def _read_transcript(self, seat, entries):
        for entry in entries:
            content = entry["message"]["content"]
            if entry["type"] == "user":
                words = _WORD.findall(content.rpartition("New for you:")[2])
                self.given += [(seat, self._seqs[word]) for word in words]
            else:
                self.replies.append(content)

    def _unconfirmed_by_a_death(self):
        """Return what was left unconfirmed by a sidecar whose seat was then taken anew."""
        doubted, claimed_at, joined_at = set(), {}, {}
        for record in self._records:
            deliveries = [(record["seat"], seq) for seq in record.get("messages", [])]
            if record["kind"] == "joined":
                joined_at[record["seat"]] = record["seq"]
            elif record["kind"] == "claimed":
                claimed_at |= dict.fromkeys(set(deliveries) - doubted, record["seq"])
            elif record.get("state") == "unconfirmed":
                doubted.update(deliveries)
        return {(seat, seq) for seat, seq in doubted if claimed_at[seat, seq] < joined_at[seat]}
