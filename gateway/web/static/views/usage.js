// What was spent: over time, by seat, and against the budgets.

import * as format from "../core/format.js";
import { useRef } from "../vendor/hooks.js";
import { Budgets } from "./budgets.js";
import { Chart } from "./chart.js";
import { Choice, html, Name, Table } from "./components.js";
import { useTabState, useNow } from "./hooks.js";
import { Pending, useAnswer } from "./queries.js";

const REFRESH_MS = 60_000; // what was spent grows older
const HOUR = 3600;
const RANGES = {
  Hour: { every: HOUR / 30, periods: 30 },
  Day: { every: HOUR, periods: 24 },
  Week: { every: 6 * HOUR, periods: 28 },
  Month: { every: 24 * HOUR, periods: 30 },
};
const MEASURES = {
  Tokens: { of: format.tokensOf, label: format.compact },
  Cost: { of: (spent) => spent.priced_usd, label: format.dollars },
};

export function Usage({ room, target }) {
  const [range, setRange] = useTabState(room, "period", "Day");
  const [measure, setMeasure] = useTabState(room, "measure", "Tokens");
  const revision = JSON.stringify([room.status.usage.spent, useNow(REFRESH_MS)]);
  const answer = useAnswer(room, range, () => fetchUsage(room, RANGES[range]), revision);
  const { result } = answer;
  const hasLoaded = useRef(false);
  hasLoaded.current ||= Boolean(result);
  const period = `the last ${range.toLowerCase()}`;
  const rows = Object.entries(result?.seats ?? {}).map(([seat, spent]) => [
    html`<${Name} seat=${seat} />`,
    format.tokens(spent),
    format.cost(spent),
  ]);
  return html`
    <section class="card" aria-label="Spending">
      <div class="row spread">
        <${Choice} label="Period" among=${RANGES} value=${range} onChoose=${setRange} />
        <${Choice} label="Measure" among=${MEASURES} value=${measure} onChoose=${setMeasure} />
      </div>
      ${!result && html`<${Pending} answer=${answer} />`}
      ${
        result &&
        html`
        <h2 class="figure">
          ${format.tokens(result.total)} <small>tokens</small>${" "}
          ${format.cost(result.total)} <small>cost</small>
        </h2>
        ${
          rows.length
            ? html`
              <${Chart} usage=${result} measure=${MEASURES[measure]}
                        label="${measure} over ${period}. The table has the sums." />
              <${Table} label="By seat" heading=${["Seat", "Tokens", "Cost"]} rows=${rows} />`
            : html`<p class="empty">Nothing was spent in ${period}.</p>`
        }`
      }
    </section>
    <${Budgets} room=${room} target=${target} hasMoved=${hasLoaded.current} />`;
}

/** The range ends now and has its whole length, as that of `csp usage --since` does. */
async function fetchUsage(room, { every, periods }) {
  const since = Date.now() / 1000 - periods * every;
  const usage = await room.call("usage.get", { since, every });
  return { ...usage, span: { since, every, length: periods } };
}
