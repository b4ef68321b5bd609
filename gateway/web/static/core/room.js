// What the page knows of the room, kept true across broken connections.

import { Reader } from "./reader.js";
import { SignedOut, whoAmI } from "./session.js";
import { Socket, Unreachable } from "./socket.js";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5_000;

export class Room {
  connection = "connecting"; // or online, offline, signed-out, replaced
  me = null;
  status = null;
  partials = {}; // by seat: the reply that it is writing
  reader = new Reader(
    (...wanted) => this.call(...wanted),
    () => this.onChange(),
  );
  onChange = () => {};
  #socket = null;
  #failures = 0;
  #endPause = () => {};

  get isOnline() {
    return this.connection === "online";
  }

  /** What a line that is begun now can mean. */
  get inView() {
    const { approvals, mode } = this.status;
    const own_turn = mode.holders.find(({ seat }) => seat === "human")?.turn ?? 0;
    return { approvals, own_turn, turns: mode.holders.map(({ turn }) => turn) };
  }

  /** Those that a run or a goal can be given to. */
  get agents() {
    return this.status.seats.filter(
      ({ role, literal, goal }) => role === "agent" && !literal && !goal,
    );
  }

  get isMyTurn() {
    return this.may("line.enter") && this.inView.own_turn > 0;
  }

  may(method) {
    return this.me.methods.includes(method);
  }

  async call(method, params) {
    if (!this.#socket) throw new Unreachable("You are offline.");
    return this.#socket.call(method, params);
  }

  /** Stay connected until signed out. */
  async open() {
    for (const event of ["online", "offline", "pageshow", "visibilitychange"]) {
      addEventListener(event, () => (this.#socket ? this.#socket.ping() : this.#endPause()));
    }
    for (;;) {
      try {
        const me = await whoAmI();
        // Another room may have taken the port, or another tab a new link. Nothing here is theirs.
        const isReplaced = this.me && (me.room !== this.me.room || me.seat !== this.me.seat);
        this.me = me;
        if (isReplaced) return this.#set({ connection: "replaced" });
        await this.#connect();
      } catch (error) {
        if (error instanceof SignedOut) return this.#set({ connection: "signed-out" });
      }
      this.#set({ connection: "offline", partials: {} });
      await new Promise((resolve) => {
        this.#endPause = resolve;
        setTimeout(resolve, Math.min(FIRST_PAUSE_MS * 2 ** this.#failures++, LONGEST_PAUSE_MS));
      });
    }
  }

  async #connect() {
    const socket = new Socket({
      open: () => this.#catchUp().catch(() => socket.close()),
      status: (status) => this.#set({ status }),
      partials: ({ replies }) => this.#set({ partials: replies }),
      update: (update) => this.reader.take(update),
    });
    this.#socket = socket;
    await socket.closed;
    this.#socket = null;
  }

  async #catchUp() {
    const streams = ["room.watch", "reply.follow"].filter((method) => this.may(method));
    await Promise.all([...streams.map((method) => this.call(method)), this.reader.resume()]);
    this.#failures = 0;
    this.#set({ connection: "online" });
  }

  #set(facts) {
    Object.assign(this, facts);
    this.onChange();
  }
}
