/** Hiding a shorter value, such as "1" or "info", would garble ordinary text. */
const MIN_SECRET_CHARS = 6;

/** Remembers secrets, and takes them out of texts. */
export interface SecretMask {
  add(secret: string): void;
  hide(text: string): string;
  /** Hides them in every string of a JSON value. */
  hideIn<T>(json: T): T;
}

/** Libraries differ in which characters they escape, and in the case of the digits. */
function urlSpellings(secret: string): string[] {
  const component = encodeURIComponent(secret.toWellFormed());
  const inForm = new URLSearchParams({ "": secret }).toString().slice(1);
  const inPath = component.replaceAll("%2F", "/");
  return [component, inForm, inPath].flatMap((text) => [text, text.replace(/%../g, (code) => code.toLowerCase())]);
}

/**
 * Inside a longer text, such as the `user:password` of a Basic header, a secret may start at any of the three bytes of
 * a group. The characters that it shares with its neighbours are left out.
 */
function base64Spellings(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const inner = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
    return encoded.slice(Math.ceil((offset * 8) / 6), Math.floor(((offset + bytes.length) * 8) / 6));
  });
  return [bytes.toString("base64"), ...inner];
}

/** The ways in which a server may spell a secret when it echoes it. */
function spellingsOf(secret: string): string[] {
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [secret, inJson, inJson.replaceAll("/", "\\/"), ...urlSpellings(secret), ...base64Spellings(secret)];
}

export function createSecretMask(): SecretMask {
  let longestFirst: string[] = [];
  const hide = (text: string) => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text);

  function hideInValue(value: unknown): unknown {
    if (typeof value === "string") return hide(value);
    if (Array.isArray(value)) return value.map(hideInValue);
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [hide(key), hideInValue(inner)]));
  }

  return {
    add(given) {
      const whole = given.trim();
      if (longestFirst.includes(whole)) return;
      const secrets = [whole, whole.replace(/^(Bearer|Basic|Token) +/i, "")];
      const spellings = secrets.filter(({ length }) => length >= MIN_SECRET_CHARS).flatMap(spellingsOf);
      longestFirst = [...new Set([...longestFirst, ...spellings])].sort((a, b) => b.length - a.length);
    },
    hide,
    hideIn: <T>(json: T) => (longestFirst.length ? (hideInValue(json) as T) : json),
  };
}
