// What a command gave back. It is no part of the conversation, so it can be put away.

import { html, Icon, Table } from "./components.js";
import { Message } from "./items.js";

const BLOCKS = {
  text: ({ text }) => html`<p class="as-typed">${text}</p>`,
  fixed: ({ text }) => html`<pre tabindex="0">${text}</pre>`,
  table: Table,
};

export const Output = ({ room, entered, onClose }) => html`
  <div class="output">
    <div role="status" aria-label="Output" tabindex="0">
      <p class="hint its-line" dir="auto">${entered.line}</p>
      ${entered.output.map((block) => html`<${BLOCKS[block.kind]} ...${block} />`)}
      ${entered.messages.map((m) => html`<${Message} key=${m.seq} room=${room} message=${m} />`)}
    </div>
    <button type="button" class="round quiet" aria-label="Close the output" onClick=${onClose}>
      <${Icon} name="close" />
    </button>
  </div>`;
