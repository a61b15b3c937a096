import { locale } from "./language.ts";

const plain = new Intl.NumberFormat("en");
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const cents = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const fractions = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumSignificantDigits: 2 });

export const count = (value: number): string => plain.format(value);
export const compact = (value: number): string => brief.format(value).replace("K", "k");
export const dollars = (value: number): string => (value >= 0.1 ? cents : fractions).format(value);
/** A fraction as a CSS percentage. */
export const cssPercent = (part: number, whole: number): string => `${whole ? (100 * part) / whole : 0}%`;

export function percent(part: number, whole: number): string {
  const value = whole ? (100 * part) / whole : 0;
  return `${value.toFixed(value > 0 && value < 10 ? 1 : 0)}%`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / 60_000)}m ${Math.floor((ms % 60_000) / 1000)}s`;
}

export function bytes(size: number): string {
  if (size < 1024) return `${size} B`;
  if (size < 2 ** 20) return `${(size / 1024).toFixed(1)} KB`;
  return `${(size / 2 ** 20).toFixed(1)} MB`;
}

export const asJson = (value: unknown): string => JSON.stringify(value, null, 2);

export const dateAndTime = (at: number): string =>
  new Date(at).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short" });
