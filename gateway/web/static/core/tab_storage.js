// Drafts and choices, by name. They outlast their view, and the reload that a phone gives a tab
// in the background. Each tab has its own.

const known = new Map();

export function read(name) {
  if (!known.has(name)) known.set(name, JSON.parse(sessionStorage.getItem(name)));
  return known.get(name);
}

/** Store a value, or with null forget it. */
export function write(name, value) {
  known.set(name, value);
  sessionStorage.removeItem(name);
  try {
    if (value !== null) sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    // It is too long to store, so it lasts only until a reload.
  }
}

/** Return a key with which a call can be repeated, and act only once. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
