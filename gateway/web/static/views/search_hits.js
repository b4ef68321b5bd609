// The best hits in the history, the memory, the tools and the code.

import * as format from "../core/format.js";
import { html, Name } from "./components.js";
import { Pending, useCall } from "./queries.js";
import { marked } from "./text.js";

const HITS = 12;

export function SearchHits({ room, query, open }) {
  const answer = useCall(room, "search.query", { query, limit: HITS });
  if (!answer.result) return html`<${Pending} answer=${answer} label="Searching…" />`;
  const { hits, notes } = answer.result;
  const number = format.count(hits.length, "hit");
  const some = hits.length < HITS ? `${number}, the best first` : `The best ${number}`;
  return html`
    <p class="hint" role="status">${hits.length ? some : "Nothing matches."}</p>
    ${notes.map((note) => html`<p class="hint">${note}</p>`)}
    <ul class="entries" aria-label="Results">
      ${hits.map((hit) => html`<li><${Hit} ...${hit} query=${query} open=${open} /></li>`)}
    </ul>`;
}

function Hit({ kind, path, line, seq, from, text, query, open }) {
  const shown = marked(format.plain(text), query);
  if (kind === "history")
    return html`
      <button onClick=${() => open(seq, query)}>
        <span class="hint"><${Name} seat=${from} /> #${seq}</span>
        <span>${shown}</span>
      </button>`;
  return html`
    <div class="hit">
      <span class="hint">${kind === "tools" ? `tool ${path}` : `${path}:${line}`}</span>
      ${kind === "code" ? html`<pre>${shown}</pre>` : shown}
    </div>`;
}
