// Writes a value in one of OpenAPI's parameter styles. The marks between its parts are the only text left unescaped.
import { isRecord } from "../../kit.ts";
import type { Parameter } from "./operations.ts";

export type Styled = Pick<Parameter, "name" | "style" | "explode">;
/** A name, and a value that is percent-encoded. */
export type Pair = [name: string, encoded: string];

const DELIMITERS: Record<string, string> = { spaceDelimited: "%20", pipeDelimited: "%7C" };

export const isGiven = (value: unknown): boolean => value !== undefined && value !== null;
export const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
export const encode = (value: unknown): string => encodeURIComponent(asText(value).toWellFormed());

const givenEntries = (value: object) => Object.entries(value).filter(([, inner]) => isGiven(inner));

function partsOf(value: unknown, explode: boolean, write: typeof encode): string[] {
  if (!isRecord(value)) return [value].flat().filter(isGiven).map(write);
  return givenEntries(value).map(([key, inner]) => `${write(key)}${explode ? "=" : ","}${write(inner)}`);
}

export function pathText({ name, style, explode }: Styled, value: unknown): string {
  const parts = partsOf(value, explode, encode);
  if (style === "label") return `.${parts.join(explode ? "." : ",")}`;
  if (style !== "matrix") return parts.join(",");
  if (!explode) return `;${encode(name)}=${parts.join(",")}`;
  return parts.map((part) => (isRecord(value) ? `;${part}` : `;${encode(name)}=${part}`)).join("");
}

export function headerText({ name, explode }: Styled, value: unknown): string {
  const text = partsOf(value, explode, asText).join(",");
  if (/\p{Cc}/u.test(text)) throw new Error(`${name} is sent as a header, so it cannot hold a line break or a tab.`);
  return text.replace(/[^ -~]+/g, encode);
}

function deepPairs(name: string, value: unknown): Pair[] {
  if (typeof value !== "object" || value === null) return [[name, encode(value)]];
  return givenEntries(value).flatMap(([key, inner]) => deepPairs(`${name}[${key}]`, inner));
}

/** For a query, a cookie or a form. */
export function formPairs({ name, style, explode }: Styled, value: unknown): Pair[] {
  if (style === "deepObject") return deepPairs(name, value);
  if (explode && isRecord(value)) {
    return givenEntries(value).flatMap(([key, inner]) => formPairs({ name: key, style, explode }, [inner].flat()));
  }
  const parts = partsOf(isRecord(value) ? givenEntries(value).flat() : value, false, encode);
  if (explode) return parts.map((part) => [name, part]);
  return parts.length ? [[name, parts.join(DELIMITERS[style] ?? ",")]] : [];
}

export const joinPairs = (pairs: Pair[], separator = "&"): string =>
  pairs.map(([name, encoded]) => `${encode(name)}=${encoded}`).join(separator);
