// Ways into the past: a search, the conversations by title, and the other open rooms.

import * as words from "../core/words.js";
import { useEffect, useState } from "../vendor/hooks.js";
import { Found } from "./found.js";
import { useAction, useCall, useKept } from "./hooks.js";
import { Choice, html, Name, Problem } from "./kit.js";

const PAGE = 20;
const TYPING_MS = 200;
const EXCERPT_CHARS = 200;
const SCOPES = { Messages: "Search all messages", Everything: "History, memory, tools and code" };

export function History({ room, showChat }) {
  const [search, setSearch] = useKept(room, "search", { text: "", from: "", edges: [] });
  const change = (field) => (event) =>
    setSearch({ ...search, [field]: event.target.value, edges: [] });
  const { scope = "Messages" } = search;
  const isBroad = scope === "Everything";
  const text = useSettled(search.text);
  const setEdges = (edges) => setSearch({ ...search, edges });
  const { attempt, problem } = useAction();
  function open(seq) {
    showChat(); // first, since what is hidden cannot take the focus
    attempt(() => room.reader.show(seq));
  }
  const senders = new Set([
    "human",
    ...room.status.seats.map(({ id }) => id),
    ...Object.keys(room.status.guests),
    ...room.reader.feed.items.flatMap(({ message }) => message?.from ?? []), // some have left
  ]);
  const results = isBroad
    ? text.trim() && html`<${Found} room=${room} query=${text} open=${open} />`
    : (text.trim() || search.from) &&
      html`<${Results} ...${{ ...search, text, room, setEdges, open }} />`;
  return html`
    <${Choice} label="Search in" among=${SCOPES} value=${scope}
               onChoose=${(chosen) => setSearch({ ...search, scope: chosen })} />
    <div class="row search" role="search">
      <input type="search" aria-label="Search" placeholder=${SCOPES[scope]} maxlength="500"
             value=${search.text} onInput=${change("text")} />
      <select aria-label="From" hidden=${isBroad} value=${search.from} onChange=${change("from")}>
        <option value="">Anyone</option>
        ${[...senders].map((seat) => html`<option value=${seat}>${seat}</option>`)}
      </select>
    </div>
    <${Problem} of=${problem} />
    ${results || html`<${Rooms} room=${room} /><${Conversations} room=${room} open=${open} />`}`;
}

function useSettled(value) {
  const [settled, settle] = useState(value);
  useEffect(() => {
    const timer = setTimeout(settle, TYPING_MS, value);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** `edges` are where each page after the first begins. */
function Results({ room, text, from, edges, setEdges, open }) {
  const params = {
    words: text,
    from: from || null,
    limit: PAGE,
    before: edges.at(-1),
  };
  const { result, problem } = useCall(room, "message.list", params);
  if (!result)
    return problem ? html`<${Problem} of=${problem} />` : html`<p class="empty">Searching…</p>`;
  const { messages, more } = result;
  const [firstWord] = text.trim().split(/\s+/);
  const found = messages.length
    ? `${words.count(messages.length, "message")}, newest first`
    : "No message matches.";
  return html`
    <div class="row spread">
      <p class="hint" role="status">${edges.length > 0 && `Page ${edges.length + 1}: `}${found}</p>
      ${
        (more || edges.length > 0) &&
        html`
        <div class="row">
          <button class="small" disabled=${!edges.length}
                  onClick=${() => setEdges(edges.slice(0, -1))}>Newer</button>
          <button class="small" disabled=${!more || edges.at(-1) === messages[0].seq}
                  onClick=${() => setEdges([...edges, messages[0].seq])}>Older</button>
        </div>`
      }
    </div>
    <ul class="entries" aria-label="Results">
      ${messages.toReversed().map(
        ({ seq, from, timestamp, content }) => html`
          <li key=${seq}>
            <button onClick=${() => open(seq)}>
              <span class="hint">
                <${Name} seat=${from} /> ${words.moment(timestamp)} · #${seq}
              </span>
              <span><${Excerpt} content=${content} word=${firstWord} /></span>
            </button>
          </li>`,
      )}
    </ul>`;
}

function Excerpt({ content, word }) {
  const pattern = new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu");
  const { index = 0, 0: hit = "" } = pattern.exec(content) ?? {};
  const start = Math.max(0, index - EXCERPT_CHARS / 4);
  const end = Math.max(start + EXCERPT_CHARS, index + hit.length);
  const part = (from, to) => words.plain(content.slice(from, to));
  return html`
    ${start > 0 && "…"}${part(start, index)}${hit && html`<mark>${hit}</mark>`}
    ${part(index + hit.length, end)}${end < content.length && "…"}`;
}

function Conversations({ room, open }) {
  const [most, setMost] = useState(PAGE);
  const { result } = useCall(room, "conversation.list", {}, room.reader.news);
  const showMore = () => setMost(most + PAGE);
  const conversations = result?.conversations ?? [];
  return html`
    <h2 class="label">Conversations</h2>
    <ul class="entries" aria-label="Conversations">
      ${conversations.slice(0, most).map(
        ({ title, after, before, began, messages }) => html`
          <li key=${after}>
            <button onClick=${() => open(after + 1)}>
              <b>${title}</b>
              <span class="hint">
                ${words.moment(began)} · ${words.count(messages, "message")}
                ${before === null && " · the present one"}
              </span>
            </button>
          </li>`,
      )}
    </ul>
    ${conversations.length > most && html`<button onClick=${showMore}>Show more</button>`}
    ${result && !conversations.length && html`<p class="empty">Nothing has been said yet.</p>`}`;
}

function Rooms({ room }) {
  const rooms = useCall(room, "room.list").result?.rooms ?? [];
  if (!rooms.length) return null;
  return html`
    <h2 class="label">Other open rooms</h2>
    <ul class="row" aria-label="Other open rooms">
      ${rooms.map(
        ({ name, url }) => html`<li><a class="chip" href="${url}/?room=${name}">${name}</a></li>`,
      )}
    </ul>`;
}
