// Each seat's colour. It is stored, so that it is the same after a reload and in every tab.

const HUES = 12; // as in theme.css
const MAX_REMEMBERED = 100;

let storageName = null;
let hues = new Map(); // by seat, the oldest first
let present = [];

/** Give the seats that are in the room different colours, as far as there are enough. */
export function assignHues(room, seats) {
  if (!storageName) {
    storageName = `hues in ${room}`;
    load();
    addEventListener("storage", load); // another tab has given one
  }
  present = seats;
  const taken = new Set();
  for (const seat of seats) {
    if (!hues.has(seat) || (taken.has(hues.get(seat)) && taken.size < HUES)) assign(seat);
    taken.add(hues.get(seat));
  }
}

/** The style that gives an element a seat's colour. */
export const tint = (seat) => ({ "--hue": `var(${hueOf(seat)})` });

/** Return the CSS variable that has a seat's colour. */
export function hueOf(seat) {
  if (seat === "human" || seat === "csp") return "--text";
  if (!hues.has(seat)) assign(seat);
  return `--hue-${hues.get(seat)}`;
}

function load() {
  hues = new Map(JSON.parse(localStorage.getItem(storageName)));
}

/** Take the colour that the fewest present seats have, and of those the least used. */
function assign(seat) {
  const uses = (seats, hue) => seats.filter((other) => hues.get(other) === hue).length;
  const known = [...hues.keys()];
  const [hue] = [...Array(HUES).keys()].sort(
    (a, b) => uses(present, a) - uses(present, b) || uses(known, a) - uses(known, b),
  );
  hues.set(seat, hue);
  localStorage.setItem(storageName, JSON.stringify([...hues].slice(-MAX_REMEMBERED)));
}
