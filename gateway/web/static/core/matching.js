// Where a search's words stand in a text, by the rules of gateway/journal/history.py. Pure.

const TERM = /["“„]([^"“”]+)(?:["“”]|$)|(\S+)/g;
const ACCENTS = /[\u0300-\u036f]/g;
const MAX_MATCHES = 200;

/** Return the [start, end] of each word or quoted phrase of the query in the text, in order. */
export function matches(text, query) {
  const terms = [...query.matchAll(TERM)].map(([, phrase, word]) => (phrase ?? word).trim());
  const patterns = terms.map(patternOf).filter(Boolean);
  if (!patterns.length) return [];
  patterns.sort((a, b) => b.length - a.length);
  const found = [];
  for (const match of sameLengthWithoutAccents(text).matchAll(RegExp(patterns.join("|"), "giu"))) {
    if (found.push([match.index, match.index + match[0].length]) === MAX_MATCHES) break;
  }
  return found;
}

/** Split a text into parts, of which every second one matches the query. */
export function splitAtMatches(text, query) {
  const edges = [0, ...matches(text, query).flat()];
  return edges.map((edge, place) => text.slice(edge, edges[place + 1]));
}

function patternOf(term) {
  const bare = withoutAccents(term).toLowerCase().replaceAll("ß", "ss");
  return bare.replace(/ss|\s+|./gsu, (part) => {
    if (part === "ss") return "(?:ss|ß)";
    if (!part.trim()) return "\\s+";
    return `${part.replace(/[\\^$.*+?()[\]{}|]/, "\\$&")}${ACCENTS.source}*`;
  });
}

const withoutAccents = (text) => text.normalize("NFD").replace(ACCENTS, "").normalize("NFC");

/** An accent that is a character of its own stays, so that every position does too. */
const sameLengthWithoutAccents = (text) =>
  text.replace(/[\u00c0-\u052f\u1e00-\u1fff]/g, (letter) => {
    const bare = withoutAccents(letter);
    return bare.length === 1 ? bare : letter;
  });
