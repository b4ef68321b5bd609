// The best hits in the history, the memory, the tools and the code.

import * as words from "../core/words.js";
import { useCall } from "./hooks.js";
import { html, Name, Problem } from "./kit.js";

const HITS = 12;

export function Found({ room, query, open }) {
  const { result, problem } = useCall(room, "search.query", { query, limit: HITS });
  if (!result)
    return problem ? html`<${Problem} of=${problem} />` : html`<p class="empty">Searching…</p>`;
  const { hits, notes } = result;
  return html`
    <p class="hint" role="status">
      ${hits.length ? `${words.count(hits.length, "hit")}, the best first` : "Nothing matches."}
    </p>
    ${notes.map((note) => html`<p class="hint">${note}</p>`)}
    <ul class="entries" aria-label="Results">
      ${hits.map((hit) => html`<li><${Hit} ...${hit} open=${open} /></li>`)}
    </ul>`;
}

function Hit({ kind, path, line, seq, from, text, open }) {
  if (kind === "history")
    return html`
      <button onClick=${() => open(seq)}>
        <span class="hint"><${Name} seat=${from} /> #${seq}</span>
        <span>${words.plain(text)}</span>
      </button>`;
  return html`
    <div class="hit">
      <span class="hint">${kind === "tools" ? `tool ${path}` : `${path}:${line}`}</span>
      ${kind === "code" ? html`<pre>${words.plain(text)}</pre>` : words.plain(text)}
    </div>`;
}
