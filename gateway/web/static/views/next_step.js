// What the human can do about a goal that is open. The room describes that for a shell, and here
// there are buttons.

import { html } from "./components.js";
import { Text } from "./text.js";

const UNDER_WAY = {
  planning: "A plan is being written.",
  planned: "Read the plan. Start accepts it.",
  running: "It goes on by itself, and pauses if it needs you.",
};

export const spentShares = (goal) => goal.shares.filter((share) => share.spent >= share.limit);

export const NextStep = ({ room, goal }) => html`
  <div role="group" aria-label="Next step">
    <${Text} text=${room.may("goal.resume") ? withButtons(goal) : goal.next_step} />
  </div>`;

function withButtons(goal) {
  if (goal.status !== "paused") return UNDER_WAY[goal.status];
  const isSpent = spentShares(goal).length > 0;
  const doubling = isSpent ? "Its budget is spent, so going on doubles it." : "";
  if (goal.needs.includes("verdict"))
    return `Pass the task on your own approval, or send it back to its author. ${doubling}`;
  if (goal.needs.includes("advice"))
    return (
      "Resume tries again. If you give no advice and the task fails again, the goal has failed. " +
      `${doubling} To correct the check, use a shell: ` +
      `\`csp goal resume ${goal.id} --check COMMAND\``
    );
  if (isSpent) return "It goes on once you double its budget.";
  if (goal.needs.includes("budget")) return "Raise the room's budget under Usage, and resume.";
  const needsFix = goal.needs.includes("fix") || goal.needs.includes("setup");
  return needsFix ? "Fix the cause, and resume." : "Resume goes on.";
}
