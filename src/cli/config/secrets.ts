import { readFile } from "node:fs/promises";
import type { Problem } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import type { Path } from "../../lib/check.ts";
import { decodeText } from "../../lib/encoding.ts";

const REFERENCE = /\$secret:([A-Za-z_]\w*)?/g;

export interface Secrets {
  /** `value` with each `$secret:X` replaced. A reference that cannot be is left as it is, and listed in `missing`. */
  fill(value: unknown, path: Path): Promise<unknown>;
  readonly missing: Problem[];
  /** Whether a reference names this variable. */
  uses(variable: string): boolean;
  /** A `shell` option whose `inheritEnv` leaves out every variable that a reference names. */
  withheldFrom(shell: unknown): unknown;
  /** Takes every secret that has been read out of a message. */
  redact(text: string): string;
}

export function createSecrets(env: NodeJS.ProcessEnv): Secrets {
  const missing: Problem[] = [];
  const named = new Set<string>();
  const known = new Map<string, string>();

  async function read(name: string | undefined): Promise<string> {
    if (!name) throw new Error("must name a variable after $secret:, as in $secret:DEEPSEEK_API_KEY");
    named.add(name).add(`${name}_FILE`);
    const [value, file] = [env[name]?.trim(), env[`${name}_FILE`]];
    if (value) return value;
    if (!file)
      throw new Error(
        `needs the secret ${name}: set ${name}, or ${name}_FILE to the path of a file that holds it, in the environment or in .env`,
      );
    // The path is not quoted: people put the secret itself there by mistake.
    const bytes = await readFile(file).catch(({ code }) => {
      throw new Error(`needs the secret ${name}, but the file that ${name}_FILE names cannot be read (${code})`);
    });
    const text = (await decodeText(bytes)).text.trim();
    if (!text) throw new Error(`needs the secret ${name}, but the file that ${name}_FILE names is empty`);
    return text;
  }

  async function fill(value: unknown, path: Path): Promise<unknown> {
    if (Array.isArray(value)) return Promise.all(value.map((item, index) => fill(item, [...path, index])));
    if (isRecord(value)) {
      const entries = Object.entries(value).map(async ([key, inner]) => [key, await fill(inner, [...path, key])]);
      return Object.fromEntries(await Promise.all(entries));
    }
    if (typeof value !== "string") return value;
    for (const [reference, name] of value.matchAll(REFERENCE)) {
      await read(name).then(
        (secret) => known.set(reference, secret),
        ({ message }) => missing.push({ path, message }),
      );
    }
    return value.replace(REFERENCE, (reference) => known.get(reference) ?? reference);
  }

  return {
    fill,
    missing,
    uses: (variable) => named.has(variable),
    withheldFrom(shell) {
      if (!isRecord(shell) || !(shell.inheritEnv === true || isRecord(shell.inheritEnv))) return shell;
      const { except = [], ...rest } = shell.inheritEnv === true ? {} : shell.inheritEnv;
      return Array.isArray(except) ? { ...shell, inheritEnv: { ...rest, except: [...except, ...named] } } : shell;
    },
    redact(text) {
      const longestFirst = [...known].sort(([, a], [, b]) => b.length - a.length);
      // A very short one is hidden only where it is quoted, or it would garble the words around it.
      return longestFirst.reduce((rest, [reference, secret]) => {
        const quotes = secret.length < 6 ? '"' : "";
        const hide = (within: string, form: string) =>
          within.split(quotes + form + quotes).join(quotes + reference + quotes);
        // The second form is how a line of JSON spells it.
        return [...new Set([secret, JSON.stringify(secret).slice(1, -1)])].reduce(hide, rest);
      }, text);
    },
  };
}
