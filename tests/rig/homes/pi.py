"""A user of pi with an OpenRouter key, and an extension of their own.

pi asks for no permission and no question by itself, so the extension does. It also sends the agent
back to work, as the hooks of the other CLIs do.
"""

from tests.rig.homes.common import KEY

FOLDER = ".pi/agent"
EXTENSION = r"""
import { existsSync, rmSync } from "node:fs";

const QUESTION = {
  type: "object",
  properties: { question: { type: "string" }, options: { type: "array" } },
  required: ["question", "options"],
};

function text(words) {
  return { content: [{ type: "text", text: words }], details: {} };
}

export default function (pi) {
  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    if (toolName === "bash" && /\btouch\b/.test(input.command)) {
      const title = `Dangerous command:\n\n  ${input.command}\n\nAllow?`;
      const choice = await ctx.ui.select(title, ["Yes", "No"]);
      if (choice === undefined) ctx.abort();
      if (choice !== "Yes") return { block: true, reason: "Blocked by user" };
    }
    if (["edit", "write"].includes(toolName) && !(await ctx.ui.confirm("Change it?", input.path))) {
      return { block: true, reason: "Blocked by user" };
    }
  });

  pi.registerTool({
    name: "question",
    label: "Question",
    description: "Ask the user to choose an option.",
    parameters: QUESTION,
    async execute(_id, { question, options }, _signal, onUpdate, ctx) {
      onUpdate(text(options.map((option) => option.description).join(" or ")));
      const choice = await ctx.ui.select(question, options.map((option) => option.label));
      if (choice === undefined) ctx.abort();
      return text(`The user chose: ${choice}`);
    },
  });

  pi.on("agent_before_settle", ({ entries }) => {
    if (!existsSync("send-back")) return;
    rmSync("send-back");
    const content = "Run the tests first.";
    const reminder = { type: "custom_message", customType: "mine", content, display: true };
    return { entries: [...entries, reminder], continue: true };
  });
}
"""


def variables(url):
    return {"PI_OFFLINE": "1"}


def files(home, work, url):
    return {
        f"{FOLDER}/settings.json": {
            "defaultProvider": "openrouter",
            "defaultModel": "moonshotai/kimi-k2.7-code",  # pi's default for that provider
            # By default a summary leaves the last 20,000 tokens, which is a test's whole history.
            "compaction": {"keepRecentTokens": 1},
        },
        f"{FOLDER}/models.json": {"providers": {"openrouter": {"baseUrl": f"{url}/pi/v1"}}},
        f"{FOLDER}/auth.json": {"openrouter": {"type": "api_key", "key": KEY}},
        f"{FOLDER}/extensions/mine.js": EXTENSION,
    }
