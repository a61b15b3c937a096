/** Hiding a shorter value, such as "1" or "info", would garble ordinary text. */
const MIN_SECRET_CHARS = 6;

/** Remembers secrets, and takes them out of texts. */
export interface SecretMask {
  add(secret: string): void;
  hide(text: string): string;
  /** Hides them in every string of a JSON value. */
  hideIn<T>(json: T): T;
}

/** The ways in which a server may spell a secret when it echoes it. */
function spellingsOf(secret: string): string[] {
  const inJson = JSON.stringify(secret).slice(1, -1);
  const inBase64 = Buffer.from(secret).toString("base64");
  return [secret, inJson, inJson.replaceAll("/", "\\/"), encodeURIComponent(secret.toWellFormed()), inBase64];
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
