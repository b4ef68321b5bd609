// The part of the timeline that is shown, and the ways to move it.

import * as feeds from "./feed.js";

const PAGE = 40;

const hasChangedFiles = ({ message, remark }) =>
  (message?.changes ?? remark?.changes?.files)?.length > 0;

export class TimelineReader {
  feed = feeds.EMPTY;
  isFollowing = true; // the newest item is in sight
  unread = 0;
  jump = null; // the last place that was asked for: {seq, query}, or {} for the end
  isJumping = false; // that place is still being fetched
  news = []; // the items of the last update that had any
  lastChange = 0; // the `seq` of the newest item that came with changed files
  #tail = feeds.EMPTY;
  #seq = null; // all is known up to here
  #isPaging = false;
  #call;
  #changed;

  constructor(call, changed) {
    this.#call = call;
    this.#changed = changed;
  }

  /** All is known up to this `seq`. */
  get head() {
    return this.#seq;
  }

  /** On each new connection, go on from the last `seq`. */
  async resume() {
    const page = await this.#call("timeline.list", { limit: this.#seq === null ? PAGE : 0 });
    if (this.#seq === null) {
      this.#tail = { items: page.items, hasOlder: page.more, hasNewer: false };
      this.#seq = page.head;
      this.showLatest();
    } else if (page.head < this.#seq) {
      this.#seq = null; // the journal was replaced
      return this.resume();
    }
    await this.#call("timeline.follow", { after: this.#seq });
  }

  take(update) {
    this.#seq = update.seq;
    this.#tail = feeds.withUpdate(this.#tail, update, true);
    this.feed = feeds.withUpdate(this.feed, update, this.isFollowing);
    if (update.items.length) this.news = update.items;
    this.lastChange = update.items.findLast(hasChangedFiles)?.seq ?? this.lastChange;
    if (!this.isFollowing) this.unread += update.items.filter((item) => item.message).length;
    this.#changed();
  }

  follow(isFollowing) {
    if (isFollowing === this.isFollowing) return;
    Object.assign(this, { isFollowing, unread: 0 });
    this.#changed();
  }

  showLatest() {
    Object.assign(this, { feed: this.#tail, isFollowing: true, unread: 0, jump: {} });
    this.#changed();
  }

  /** Show the first item from `seq` on, with the words of `query` marked in it. */
  async show(seq, query = "") {
    this.isJumping = true;
    this.#changed();
    try {
      const page = await this.#call("timeline.list", { after: seq - 1, limit: PAGE, oldest: true });
      const feed = feeds.withNewer({ ...feeds.EMPTY, hasOlder: true }, page, this.#tail);
      Object.assign(this, { feed, isFollowing: false, jump: { seq: page.items[0]?.seq, query } });
    } finally {
      this.isJumping = false;
      this.#changed();
    }
  }

  loadOlder() {
    return this.#loadPage(feeds.firstSeq, (before) => ({ before }), feeds.withOlder);
  }

  loadNewer() {
    return this.#loadPage(feeds.lastSeq, (after) => ({ after, oldest: true }), feeds.withNewer);
  }

  async #loadPage(edgeOf, spanFrom, joined) {
    if (this.#isPaging) return;
    this.#isPaging = true;
    const edge = edgeOf(this.feed);
    const span = { limit: PAGE, ...spanFrom(edge) };
    const page = await this.#call("timeline.list", span).catch(() => null);
    this.#isPaging = false;
    if (!page) return; // the view asks again once the connection is back
    if (edgeOf(this.feed) === edge) this.feed = joined(this.feed, page, this.#tail);
    this.#changed();
  }
}
