// The form that starts a mode.

import * as format from "../core/format.js";
import { useState } from "../vendor/hooks.js";
import { Form } from "./actions.js";
import { html, Name } from "./components.js";
import { useTabState, useOnce } from "./hooks.js";
import { Pending, useCall } from "./queries.js";

export function Start({ room, isFirst, onStarted }) {
  const answer = useCall(room, "mode.list");
  const [chosen, choose] = useTabState(room, "mode", "consensus");
  const [topic, setTopic] = useTabState(room, "topic", "");
  const [unticked, setUnticked] = useTabState(room, "agents left out", []);
  const [wasBegun] = useState(Boolean(topic));
  const callOnce = useOnce(room, "run");
  const modes = (answer.result?.modes ?? []).filter(
    (m) => m.name !== "freeform" && !m.is_for_goals,
  );
  const mode = modes.find(({ name }) => name === chosen) ?? modes[0];
  const [values, setValues] = useTabState(room, `options of ${mode?.name}`, {});
  if (!mode) return html`<${Pending} answer=${answer} />`;

  async function start() {
    const given = mode.options.map((name) => [name, values[name]?.trim()]);
    const options = Object.fromEntries(given.filter(([, value]) => value));
    // All are named, so that the room refuses one that cannot take part, and does not skip it.
    const cast = room.agents.map(({ id }) => id).filter((id) => !unticked.includes(id));
    if (cast.length) options.agents = cast.join(",");
    else if (room.agents.length) throw new Error("Choose who takes part.");
    await callOnce("run.start", { mode: mode.name, topic: topic.trim(), options }).catch(
      (error) => {
        throw new Error(withFieldNames(error.message, mode));
      },
    );
    setTopic((now) => (now === topic ? "" : now));
    onStarted();
  }

  const tick = (id, isTicked) =>
    setUnticked(isTicked ? unticked.filter((other) => other !== id) : [...unticked, id]);
  return html`
    <details class="card" open=${isFirst || wasBegun}>
      <summary><h2>Start a run</h2></summary>
      <${Form} room=${room} about=${mode.name} label="Start ${mode.name}" act=${start}>
        <label>
          Mode
          <select value=${mode.name} onInput=${(event) => choose(event.target.value)}>
            ${modes.map(({ name }) => html`<option value=${name}>${name}</option>`)}
          </select>
        </label>
        <p class="hint">${mode.description}</p>
        <label>
          Topic
          <textarea rows="3" dir="auto" value=${topic}
                    onInput=${(event) => setTopic(event.target.value)} />
        </label>
        <fieldset class="row">
          <legend>Agents</legend>
          ${room.agents.map(
            (seat) => html`
              <label class="chip" key=${seat.id}>
                <input type="checkbox" checked=${!unticked.includes(seat.id)}
                       onInput=${(event) => tick(seat.id, event.target.checked)} />
                <${Name} seat=${seat.id} />
                ${(seat.paused || seat.state === "offline") && ` ${format.state(seat)}`}
              </label>`,
          )}
        </fieldset>
        ${mode.options.map(
          (name) => html`
            <label key="${mode.name} ${name}">
              ${name} <span class="hint">${mode.hints[name]}</span>
              <input autocapitalize="none" value=${values[name] ?? ""}
                     onInput=${(event) => setValues({ ...values, [name]: event.target.value })} />
            </label>`,
        )}
      <//>
    </details>`;
}

/** The room names an option by its flag, and here it is a field. */
const withFieldNames = (text, mode) =>
  text.replace(/--([\w-]+)/g, (flag, name) => {
    if (name === "agents") return "“Agents”";
    return mode.options.includes(name) ? `“${name}”` : flag;
  });
