// One WebSocket to the method table, which notices when it has died.

const PING_MS = 10_000;
const SILENCE_MS = 8_000;

/** The call may or may not have taken effect. */
export class Unreachable extends Error {}

/** The call was not sent. */
export class Offline extends Error {
  message = "That was not done, because you were offline.";
}

export const webSocket = (proof) =>
  new WebSocket(`${location.origin.replace("http", "ws")}/rpc`, ["csp", proof]);

export class Socket {
  hasOpened = false;
  #socket;
  #calls = new Map();
  #lastId = 0;
  #pinger = setInterval(() => this.ping(), PING_MS);
  #deadline = null;
  #end;

  /** `wire` is a new WebSocket, or acts as one. `listeners` has a function for each notification's
   * name, and one called `open`. */
  constructor(wire, listeners) {
    this.#socket = wire;
    this.closed = new Promise((resolve) => (this.#end = resolve));
    this.#socket.onclose = () => this.close();
    this.#socket.onopen = () => {
      this.#clearDeadline();
      this.hasOpened = true;
      listeners.open();
    };
    this.#socket.onmessage = ({ data }) => {
      this.#clearDeadline();
      const frame = JSON.parse(data);
      if (frame.method) listeners[frame.method]?.(frame.params);
      else this.#settle(frame);
    };
    this.#expectAnswer();
  }

  call(method, params = {}) {
    return new Promise((resolve, reject) => {
      if (this.#socket.readyState !== WebSocket.OPEN) throw new Offline();
      this.#calls.set(++this.#lastId, { resolve, reject });
      this.#socket.send(JSON.stringify({ jsonrpc: "2.0", id: this.#lastId, method, params }));
    });
  }

  /** After a sleep or a change of network, a dead socket looks open until it is tried. */
  ping() {
    this.#expectAnswer();
    this.call("caller.get").catch(() => {});
  }

  close() {
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    clearInterval(this.#pinger);
    clearTimeout(this.#deadline);
    const cause = "The connection broke before the room had answered.";
    for (const { reject } of this.#calls.values()) reject(new Unreachable(cause));
    this.#calls.clear();
    this.#end();
  }

  #expectAnswer() {
    this.#deadline ??= setTimeout(() => this.close(), SILENCE_MS);
  }

  #clearDeadline() {
    clearTimeout(this.#deadline);
    this.#deadline = null;
  }

  #settle({ id, result, error }) {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    if (error) call?.reject(Object.assign(new Error(error.message), error.data));
    else call?.resolve(result);
  }
}
