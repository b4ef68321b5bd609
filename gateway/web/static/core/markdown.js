// Markdown as inert nodes. The parser makes no HTML, link or image: those stay
// text. The sanitiser then lets nothing else through, and the page's policy forbids the rest.

import highlighter from "../vendor/highlight.js";
import MarkdownIt from "../vendor/markdown-it.js";
import sanitiser from "../vendor/purify.js";

const MAX_HIGHLIGHTED_CHARS = 20_000;
const HEADINGS = { h1: "h3", h2: "h3", h3: "h4", h4: "h5", h5: "h6" };
const PLAIN_STAR = /(?<=[A-Za-z0-9])\*(?=[A-Za-z0-9(])|(?<=\d)\*\*(?=\d)|(?<![\w*])\*(?=\.\w)/y;
const ALLOWED = {
  ALLOWED_TAGS: `p br hr em strong s code pre span blockquote ul ol li h3 h4 h5 h6
                 table thead tbody tr th td`.split(/\s+/),
  ALLOWED_ATTR: ["class", "start"],
  ALLOW_DATA_ATTR: false,
  ALLOW_ARIA_ATTR: false,
  RETURN_DOM_FRAGMENT: true,
};

const parser = new MarkdownIt({ html: false, breaks: true, linkify: true, highlight });
parser.disable(["link", "image", "autolink", "reference"]);
// An address is still found, but only so that a __name__ in it does not turn bold.
parser.normalizeLinkText = (address) => address;
parser.renderer.rules.link_open = parser.renderer.rules.link_close = () => "";
parser.core.ruler.disable("linkify");
parser.inline.ruler.before("emphasis", "plain_star", plainStar);
parser.core.ruler.push("fit_the_page", ({ tokens }) => tokens.forEach(fitThePage));

export function nodesOf(markdown) {
  const nodes = sanitiser.sanitize(parser.render(markdown), ALLOWED);
  for (const wide of nodes.querySelectorAll("pre, table")) wide.tabIndex = 0; // keys can scroll it
  return nodes;
}

/** The stars of 2*3*4 and *.py are no emphasis. */
function plainStar(state, onlyAsks) {
  PLAIN_STAR.lastIndex = state.pos;
  const [stars] = PLAIN_STAR.exec(state.src) ?? [];
  if (!stars) return false;
  if (!onlyAsks) state.pending += stars;
  state.pos += stars.length;
  return true;
}

function highlight(code, language) {
  if (code.length > MAX_HIGHLIGHTED_CHARS || !highlighter.getLanguage(language)) return "";
  return highlighter.highlight(code, { language, ignoreIllegals: true }).value;
}

/** A message's headings rank below the page's own, and the policy forbids a cell's style. */
function fitThePage(token) {
  token.tag = HEADINGS[token.tag] ?? token.tag;
  const alignment = token.attrGet("style")?.replace("text-align:", "");
  if (alignment) token.attrs = [["class", alignment]];
}
