import DOMPurify from "dompurify";
import { Marked, type Token } from "marked";
import { useMemo } from "preact/hooks";
import { currentRoute, hrefOf, type Route } from "../shell/route.ts";
import { Code } from "./code.tsx";
import { t } from "./language.ts";
import { hostOf, isEmbedded } from "./pictures.tsx";

const escaped = (text: string) => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** A name such as 100%.md is not valid percent-encoding, and is left as it is. */
function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Resolves a relative link: from the room's root in a chat, and from the file's folder in a file that is shown. */
function pathOf(href: string, { page, path }: Route): string {
  const steps = page === "workspace" && path ? path.split("/").slice(0, -1) : [];
  for (const step of href.replace(/#.*/, "").split("/")) {
    if (step === "..") steps.pop();
    else if (step !== ".") steps.push(decoded(step));
  }
  return steps.join("/");
}

/** A path with no scheme names a file of the workspace. */
function link(href: string, html: string, className = ""): string {
  if (/^(https?|mailto):/i.test(href)) {
    return `<a class="${className}" href="${escaped(href)}" target="_blank" rel="noopener noreferrer">${html}</a>`;
  }
  if (/^([a-z][\w+.-]*:|[/#\\]|$)/i.test(href)) return html;
  const route = currentRoute();
  return `<a href="${escaped(hrefOf({ ...route, page: "workspace", path: pathOf(href, route) }))}">${html}</a>`;
}

const marked = new Marked({
  breaks: true,
  renderer: {
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
    link({ href, tokens }) {
      return link(href, this.parser.parseInline(tokens));
    },
    // Fetching an image would tell its host whatever a model was tricked into putting in the address.
    image({ href, text }) {
      if (isEmbedded(href)) return `<img src="${escaped(href)}" alt="${escaped(text || t("image"))}">`;
      const host = hostOf(href);
      return link(href, escaped(host ? t("remoteImage", host) : text || href), "remote-image");
    },
  },
  // A tokenizer returns `undefined` for no match, and `false` to use the default rule.
  tokenizer: {
    // HTML is shown as text, except for <br>, which is the only way to break a line in a table cell.
    html: () => undefined,
    tag: (source) => (/^<br ?\/?>/i.test(source) ? false : undefined),
    // One tilde is a range, as in 3~5 天.
    del: (source) => (source.startsWith("~~") ? false : undefined),
  },
  extensions: [
    {
      // CommonMark does not close **注意：**请 after punctuation without a space, which Chinese never has.
      name: "cjkStrong",
      level: "inline",
      start: (source) => source.indexOf("**"),
      tokenizer(source) {
        const [raw, text] = /^\*\*([^*\s](?:[^*\n]*[^*\s])?)\*\*/.exec(source) ?? [];
        if (!raw || !text || !/[\u3000-\u9fff\uff00-\uffef]/.test(text)) return undefined;
        return { type: "strong", raw, text, tokens: this.lexer.inlineTokens(text) };
      },
    },
  ],
});

DOMPurify.setConfig({
  ALLOWED_TAGS:
    "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr img li ol p pre strong table tbody td th thead tr ul".split(" "),
  ALLOWED_ATTR: ["href", "target", "rel", "src", "alt", "align", "start", "class"],
});

function Block({ token, definitions }: { token: Token; definitions: number }) {
  return useMemo(() => {
    if (token.type === "code") return <Code text={token.text} language={token.lang?.split(/\s/)[0]} />;
    const html = DOMPurify.sanitize(marked.parser([token]));
    const scrolls = html.includes("<table>") ? { class: "table", tabIndex: 0 } : {};
    return <div {...scrolls} dangerouslySetInnerHTML={{ __html: html }} />;
  }, [token.raw, definitions]);
}

/** While text streams, only its last block is rendered again, so a selection in the others is kept. */
export function Markdown({ text }: { text: string }) {
  return useMemo(() => {
    try {
      const tokens = marked.lexer(text);
      const definitions = Object.keys(tokens.links).length;
      const blocks = tokens.filter(({ type }) => type !== "space" && type !== "def");
      return (
        <div class="prose">
          {blocks.map((token) => (
            <Block token={token} definitions={definitions} />
          ))}
        </div>
      );
    } catch {
      // Thousands of nested quotes overflow the parser's stack.
      return <p class="verbatim">{text}</p>;
    }
  }, [text]);
}
