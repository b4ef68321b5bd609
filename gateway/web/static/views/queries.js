// Hooks that query the room. A result is tied to its query, so it never shows under another.

import { useEffect, useRef, useState } from "../vendor/hooks.js";
import { html, Problem } from "./components.js";

/**
 * Return the `result` of `ask()`, or its `problem`, or neither while the answer is on its way.
 * A new `question` drops the answer at once. After a new `revision` or a reconnect it is asked
 * again, and the answer stays meanwhile.
 */
export function useAnswer(room, question, ask, revision = null) {
  const asked = JSON.stringify(question);
  const [answer, setAnswer] = useState({});
  const calls = useRef({ made: 0, shown: 0 }).current;
  useEffect(() => {
    if (!room.isOnline) return;
    const number = ++calls.made;
    const show = (outcome) => {
      if (number < calls.shown) return;
      calls.shown = number;
      setAnswer({ asked, ...outcome });
    };
    ask().then(
      (result) => show({ result }),
      (error) => room.isOnline && show({ problem: error.message }),
    );
  }, [asked, revision, room.isOnline]);
  if (answer.asked === asked) return answer;
  return room.isOffline ? { problem: "This is unavailable while you are offline." } : {};
}

/** The answer of one method. There is none for a sign-in that may not call it. */
export function useCall(room, method, params = {}, revision = null) {
  const ask = async () => (room.may(method) ? room.call(method, params) : null);
  return useAnswer(room, [method, params], ask, revision);
}

/** What stands in for an answer that has no result. */
export const Pending = ({ answer: { problem }, label = "Loading…" }) =>
  problem ? html`<${Problem} of=${problem} />` : html`<p class="empty" role="status">${label}</p>`;
