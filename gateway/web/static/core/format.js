// Numbers, times and states, as they are shown.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const TIME = new Intl.DateTimeFormat([], { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat([], { dateStyle: "medium" });
const STATES = { typing: "has a draft", asking: "needs you" };
const HOLDS = {
  starting: "it is starting",
  typing: "its pane has a draft",
  busy: "it is busy",
  asking: "it needs your answer",
  unknown: "its screen is not recognised",
  paused: "it is paused",
  offline: "it is offline",
};
const UNSEEN = /[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff]/g;
const GRAPHEMES = new Intl.Segmenter();

export const whole = WHOLE.format;
export const compact = COMPACT.format;
export const day = (when) => DAY.format(new Date(when));
export const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const step = (turn) =>
  turn.round > 1 && !turn.after_rounds ? `${turn.step}, round ${turn.round}` : turn.step;

/** A pause holds a seat's messages, but does not stop what the seat is doing. So say both. */
export function state({ activity, paused }) {
  const doing = STATES[activity] ?? activity;
  if (!paused) return doing;
  return activity === "idle" ? "paused" : `paused, ${activity === "busy" ? "still " : ""}${doing}`;
}

/** Why a message is held. If the cause is its seat's state, the reason is `STATE[: detail]`. */
export function hold(cause, reason) {
  if (!Object.hasOwn(HOLDS, cause)) return plain(reason);
  const detail = reason.slice(`${cause}: `.length);
  return detail && cause !== "paused" ? `${HOLDS[cause]}: ${plain(detail)}` : HOLDS[cause];
}

/** One limit of a budget, and how much of it is spent. */
export function share({ unit, spent, limit }) {
  if (unit === "cost") return `${dollars(spent)} of ${dollars(limit)}`;
  if (unit === "minutes") return `${duration(spent * 60)} of ${duration(limit * 60)}`;
  return `${whole(spent)} of ${whole(limit)} ${unit.replace("_", " ")}`;
}

/** Like `slice`, but it never cuts through an emoji or an accented letter. */
export function slice(text, start, end) {
  const graphemes = GRAPHEMES.segment(text);
  const edge = (index) => graphemes.containing(index)?.index ?? text.length;
  return text.slice(edge(start), edge(end));
}

export function moment(when) {
  const time = TIME.format(new Date(when));
  return day(when) === day(Date.now()) ? time : `${day(when)}, ${time}`;
}

export function duration(seconds) {
  const all = Math.max(0, Math.floor(seconds));
  if (all < 60) return `${all}s`;
  if (all < 3600) return `${Math.floor(all / 60)}m ${all % 60}s`;
  return `${Math.floor(all / 3600)}h ${Math.floor(all / 60) % 60}m`;
}

export function dollars(amount) {
  const digits = amount > 0 && amount < 0.1 ? 4 : 2;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return `$${amount.toLocaleString("en", options)}`;
}

/** As budgets count them: without reads from a cache. */
export const tokensOf = (spent) =>
  spent.input_tokens + spent.output_tokens + spent.cache_write_tokens;

export const tokens = (spent) => (spent.estimated ? "~" : "") + whole(tokensOf(spent));

export function cost(spent) {
  if (spent.cost_usd !== null) return dollars(spent.cost_usd);
  return spent.priced_usd ? `${dollars(spent.priced_usd)} + unknown` : "unknown";
}

/** With a visible code for each character that would be unseen, or would reorder the text. */
export const spelledOut = (text) =>
  text.replace(UNSEEN, (character) => {
    const code = character.codePointAt(0).toString(16).toUpperCase();
    return `<U+${code.padStart(4, "0")}>`;
  });

/** Without terminals' escape sequences, control characters, or the marks that reorder text. */
export const plain = (text) =>
  text
    .replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, "")
    .replace(/\r\n?/g, "\n")
    .replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]/g, "");
