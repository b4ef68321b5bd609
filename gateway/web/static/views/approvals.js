// What waits for the human's word, above every view. One is shown at a time, and stays until it is
// answered or passed by, so that nothing slides under a finger.

import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { useCall } from "./hooks.js";
import { html, Name, Problem } from "./kit.js";
import { Diff } from "./text.js";

const STILL_MS = 700; // a tap that comes sooner was aimed at what was there before
const UNTOUCHED = { text: "", problem: "", isBusy: false };

export function Approvals({ room }) {
  const ids = room.status.approvals;
  const { result } = useCall(room, "approval.list", {}, ids.join());
  const [chosen, choose] = useState(null);
  const [reply, setReply] = useState({});
  const holder = useRef();
  const waiting = (result?.approvals ?? []).filter(({ id }) => ids.includes(id));
  const approval = waiting.find(({ id }) => id === chosen) ?? waiting[0];
  const place = waiting.indexOf(approval);
  const pager =
    waiting.length > 1 &&
    html`
    <button class="small" onClick=${() => choose(waiting[(place + 1) % waiting.length].id)}>
      Next (${place + 1} of ${waiting.length})
    </button>`;

  // A dialog that turns an answer down gets a new id. The words and the cause must outlast that.
  const about = approval && `${approval.seat} ${approval.detail}`;
  const { text, problem, isBusy } = reply.about === about ? reply : UNTOUCHED;
  const note = (facts) => setReply({ ...UNTOUCHED, about, ...facts });

  async function decide(decision) {
    holder.current.focus(); // the button is about to go, and the keyboard's place with it
    note({ text, isBusy: true });
    await room.call("approval.decide", { id: approval.id, ...decision }).then(
      () => note({}),
      (error) => note({ text, problem: error.message }),
    );
  }

  const write = (text) => note({ text });
  const isOff = isBusy || !room.isOnline;
  const facts = { approval, pager, text, problem, isOff, write, decide };
  return html`
    <div class="approvals" tabindex="-1" ref=${holder}>
      ${
        approval &&
        html`
        <${Card} key=${approval.id} ...${facts} />`
      }
    </div>`;
}

function Card({ approval, pager, text, problem, isOff, write, decide }) {
  const { id, kind, seat, summary, detail, tool, options, verdicts } = approval;
  const [card, isStill, isCut] = useSteadiness();
  const [hasMore, setMore] = useState(false);
  const can = (verdict) => verdicts.includes(verdict);
  const isReady = isStill && !isOff;

  const button = (label, decision, style = "") => html`
    <button class=${style} disabled=${!isReady} onClick=${() => decide(decision)}>
      ${label}
    </button>`;
  const enter = (verdict) => isReady && text && decide({ verdict, text });
  const field = (label, verdict) => html`
    <input aria-label=${label} placeholder=${label} value=${text} maxlength="10000"
           onInput=${(event) => write(event.target.value)}
           onKeyDown=${(event) => isEnter(event) && enter(verdict)} />`;
  const choices = options.map((option) => button(option, { verdict: "answer", text: option }));
  const rules = html`
    ${button("Always allow this", { verdict: "allow", reach: "same" })}
    ${button(`Always allow any ${tool}`, { verdict: "allow", reach: "tool" })}`;
  const more = html`
    <button class="quiet" aria-expanded=${hasMore} onClick=${() => setMore(!hasMore)}>
      More
    </button>`;

  return html`
    <section class="approval" aria-label="Waits for you" ref=${card}>
      <header>
        <h2><${Name} seat=${seat} /> ${kind === "question" ? "asks" : "needs your word"}</h2>
        <span class="tag">${[tool, id].filter(Boolean).join(" · ")}</span>
        ${pager}
      </header>
      <${Diff} label="What is asked" text=${detail || summary} />
      ${isCut && html`<p class="hint">There is more of it: scroll to its end.</p>`}
      <${Problem} of=${problem} />
      ${!verdicts.length && html`<p>Only the pane of ${seat} can answer this.</p>`}
      ${can("answer") && html`<div class="row">${choices}</div>`}
      ${
        can("answer") &&
        (approval.passes_words || !options.length) &&
        html`
        <div class="row">
          ${field("Your own answer", "answer")}${button("Answer", { verdict: "answer", text })}
        </div>`
      }
      ${hasMore && can("deny") && field("A reason to deny", "deny")}
      ${hasMore && tool && html`<div class="row">${rules}</div>`}
      <div class="row verdicts">
        ${can("allow") && !can("answer") && more}
        ${can("deny") && button("Deny", { verdict: "deny", text })}
        ${can("allow") && button("Allow", { verdict: "allow" }, "primary")}
      </div>
    </section>`;
}

const isEnter = (event) => event.key === "Enter" && !event.isComposing;

/** Whether the card has kept its size for a while, and whether part of the request is hidden. */
function useSteadiness() {
  const card = useRef();
  const [isStill, setStill] = useState(false);
  const [isCut, setCut] = useState(false);
  useLayoutEffect(() => {
    const request = card.current.querySelector(".diff");
    let timer;
    const resizes = new ResizeObserver(() => {
      setCut(request.scrollHeight > request.clientHeight + 1); // a phone hides its scroll bars
      setStill(false);
      clearTimeout(timer);
      timer = setTimeout(setStill, STILL_MS, true);
    });
    resizes.observe(card.current);
    return () => {
      resizes.disconnect();
      clearTimeout(timer);
    };
  }, []);
  return [card, isStill, isCut];
}
