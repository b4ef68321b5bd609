// Acts as a WebSocket, over plain requests. Safari refuses a real one to a self-signed certificate.

import { newProof } from "./session.js";

const PREFIX = "data: ";

export class HttpSocket {
  readyState = WebSocket.CONNECTING;
  onopen = null;
  onmessage = null;
  onclose = null;
  #room;
  #id = null;
  #stop = new AbortController();
  #sent = Promise.resolve();

  constructor(room) {
    this.#room = room;
    const end = () => this.close();
    this.#listen().then(end, end);
  }

  /** Each frame waits for the one before it, so that calls take effect in order. */
  send(body) {
    const post = () => this.#request(`/channel?id=${this.#id}`, { method: "POST", body });
    this.#sent = this.#sent.then(post).catch(() => this.close());
  }

  close() {
    if (this.readyState === WebSocket.CLOSED) return;
    this.readyState = WebSocket.CLOSED;
    this.#stop.abort();
    this.onclose?.();
  }

  async #listen() {
    const reader = (await this.#request("/channel")).body.getReader();
    const decoder = new TextDecoder();
    let rest = "";
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      const lines = (rest + decoder.decode(part.value, { stream: true })).split("\n");
      rest = lines.pop();
      for (const line of lines) if (line.startsWith(PREFIX)) this.#emit(line.slice(PREFIX.length));
    }
  }

  #emit(data) {
    if (this.#id) return this.onmessage?.({ data });
    this.#id = data;
    this.readyState = WebSocket.OPEN;
    this.onopen?.();
  }

  async #request(path, options) {
    const headers = { "X-Auth-Token": await newProof(this.#room) };
    const { signal } = this.#stop;
    const answer = await fetch(path, { ...options, headers, signal, cache: "no-store" });
    if (!answer.ok) throw new Error("The room has closed the channel.");
    return answer;
  }
}
