// A patch as rows that can be drawn. Pure.
//
// A line is {side, line, code}, as a comment names it. A row is {old, new}, and lacks a side where
// a line was only added or only removed. A piece is a few rows of one hunk, and is drawn at once.

import { parsePatch } from "../vendor/diff-parse.js";

const PIECE_ROWS = 100;
const START_OF_A_FILE = /\n(?=diff --git )/;

/** Return a map from each path to its `pieces`, and its `notes` on what the lines do not show. */
export function filesIn(patch) {
  const files = new Map();
  for (const text of patch ? patch.split(START_OF_A_FILE) : []) {
    const parsed = parse(text);
    const path = parsed.isDelete ? parsed.oldFileName : parsed.newFileName;
    const name = path?.slice("b/".length);
    const file = files.get(name) ?? { pieces: [], notes: [] };
    const pieces = piecesOf(parsed.hunks);
    // A seat's diff has a file again if other work lies between two of its turns.
    if (files.has(name) && pieces.length) pieces[0].heading += " · a later change";
    files.set(name, {
      pieces: [...file.pieces, ...pieces],
      notes: [...new Set([...file.notes, ...notesOn(parsed)])],
    });
  }
  return files;
}

/** The masking of a secret can remove lines, so that a hunk no longer fits its header. */
function parse(text) {
  try {
    return parsePatch(text)[0];
  } catch {
    const [header] = text.split("\n@@", 1);
    return { ...parsePatch(header)[0], isUnreadable: true };
  }
}

function notesOn({ isCreate, isDelete, isBinary, isUnreadable, oldMode, newMode }) {
  return [
    isCreate && "new",
    isDelete && "deleted",
    isBinary && "binary",
    isUnreadable && "use csp diff to read this file",
    oldMode && newMode && `mode ${oldMode} → ${newMode}`,
  ].filter(Boolean);
}

function piecesOf(hunks) {
  // A carriage return is shown only in a file where some lines have none.
  const isCrlf = hunks.every(({ lines }) => lines.every((l) => l.endsWith("\r") || l[0] === "\\"));
  return hunks.flatMap((hunk) => {
    const rows = rowsOf(hunk, isCrlf);
    const before = rangeOf(hunk.oldStart, hunk.oldLines);
    const heading = `@@ -${before} +${rangeOf(hunk.newStart, hunk.newLines)} @@`;
    const pieces = [];
    for (let start = 0; start < rows.length; start += PIECE_ROWS)
      pieces.push({ heading: start ? "" : heading, rows: rows.slice(start, start + PIECE_ROWS) });
    return pieces;
  });
}

/** git starts an empty range one line earlier than the parser does. */
const rangeOf = (start, lines) => `${lines ? start : start - 1},${lines}`;

/** Put each added line beside the first removed line that has no partner yet. */
function rowsOf({ lines, oldStart, newStart }, isCrlf) {
  const rows = [];
  const next = { old: oldStart, new: newStart };
  let firstFree = 0;
  let last = null;
  for (const text of lines) {
    const code = isCrlf ? text.slice(1, -1) : text.slice(1);
    const lineOn = (side) => (last = { side, line: next[side]++, code });
    if (text[0] === "\\") {
      last.lacksNewline = true;
    } else if (text[0] === "-") {
      rows.push({ old: lineOn("old"), isChanged: true });
    } else if (text[0] === "+") {
      rows[firstFree] ??= { isChanged: true };
      rows[firstFree++].new = lineOn("new");
    } else {
      firstFree = rows.push({ old: lineOn("old"), new: lineOn("new"), isChanged: false });
    }
  }
  return rows;
}

/** Return the rows with one line each, in the order of a unified diff. */
export function unified(rows) {
  const single = [];
  let added = [];
  for (const row of rows) {
    if (row.isChanged) {
      if (row.old) single.push({ old: row.old, isChanged: true });
      if (row.new) added.push({ new: row.new, isChanged: true });
    } else {
      single.push(...added, row);
      added = [];
    }
  }
  return [...single, ...added];
}

/** The lines of a row that take a comment. An unchanged line has its number in the new file. */
export const linesOf = (row) => (row.isChanged ? [row.old, row.new].filter(Boolean) : [row.new]);
