// The lines of a diff as spans: {text, style, isMarked}. A marked span is a word that changed.

import Diff from "../vendor/diff-base.js";
import highlighter from "../vendor/highlight.js";
import sanitiser from "../vendor/purify.js";
import * as format from "./format.js";

const MAX_LINE_CHARS = 2000;
const MAX_HIGHLIGHTED_CHARS = 20_000;
const MAX_COMPARED_CHARS = 500;
const MAX_EDITS = 24; // in words. A line with more was rewritten
const LEAST_IN_COMMON = 0.4;
const ALLOWED = { ALLOWED_TAGS: ["span"], ALLOWED_ATTR: ["class"], RETURN_DOM_FRAGMENT: true };

class WordDiff extends Diff {
  tokenize(text) {
    return text.match(/[\p{L}\p{M}\p{N}_]+|\s+|./gsu) ?? [];
  }
}
const words = new WordDiff();

/** Return a map from each line of the rows to its spans. */
export function spansOf(rows, path) {
  const language = path.split(/[./]/).at(-1);
  const spans = new Map();
  for (const side of ["old", "new"]) {
    const lines = rows.map((row) => row[side]).filter(Boolean);
    const coloured = highlighted(lines.map(textOf), language);
    for (const [index, line] of lines.entries()) spans.set(line, coloured[index]);
  }
  for (const row of rows.filter((row) => row.isChanged && row.old && row.new)) {
    const parts = compared(textOf(row.old), textOf(row.new));
    if (!parts) continue;
    const olds = parts.filter((part) => !part.added);
    const news = parts.filter((part) => !part.removed);
    spans.set(row.old, marked(spans.get(row.old), olds));
    spans.set(row.new, marked(spans.get(row.new), news));
  }
  return spans;
}

const textOf = ({ code }) => format.spelledOut(code.slice(0, MAX_LINE_CHARS));

/** Return what a line has that its spans do not show. */
export function noteOn({ code, lacksNewline }) {
  const cut = code.length - MAX_LINE_CHARS;
  if (cut > 0) return `${format.count(cut, "more character")} not shown`;
  return lacksNewline ? "no newline at the end" : "";
}

/** The lines are highlighted together, since a string or a comment can take several. */
function highlighted(texts, language) {
  const code = texts.join("\n");
  const plain = texts.map((text) => [{ text }]);
  if (code.length > MAX_HIGHLIGHTED_CHARS || !highlighter.getLanguage(language)) return plain;
  const markup = highlighter.highlight(code, { language, ignoreIllegals: true }).value;
  const nodes = sanitiser.sanitize(`<span>${markup}</span>`, ALLOWED);
  if (nodes.textContent !== code) return plain;
  const lines = [[]];
  const walker = document.createTreeWalker(nodes, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { data, parentNode } = walker.currentNode;
    for (const [index, text] of data.split("\n").entries()) {
      if (index > 0) lines.push([]);
      lines.at(-1).push({ text, style: parentNode.className });
    }
  }
  return lines;
}

/** Return the parts of both lines, or nothing if they are too different for marks to help. */
function compared(before, after) {
  const longest = Math.max(before.length, after.length);
  if (longest > MAX_COMPARED_CHARS) return null;
  const parts = words.diff(before, after, { maxEditLength: MAX_EDITS });
  const common = parts?.filter((part) => !part.added && !part.removed) ?? [];
  const inCommon = common.reduce((sum, { value }) => sum + value.trim().length, 0);
  const shortest = Math.min(before.trim().length, after.trim().length);
  return inCommon > shortest * LEAST_IN_COMMON ? parts : null;
}

/** Cut the spans wherever a part ends. Both have the same text. */
function marked(spans, parts) {
  const waiting = [...spans];
  const result = [];
  for (const { value, added, removed } of parts) {
    let missing = value.length;
    while (missing > 0) {
      const { text, style } = waiting.shift();
      result.push({ text: text.slice(0, missing), style, isMarked: added || removed });
      if (text.length > missing) waiting.unshift({ text: text.slice(missing), style });
      missing -= text.length;
    }
  }
  return result;
}
