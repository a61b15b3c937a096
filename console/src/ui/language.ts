import { readStored, writeStored } from "./storage.ts";
import { SOURCES_IN_CHINESE, WORDS } from "./words.ts";

export type Word = keyof typeof WORDS;

let chinese = (readStored("language") ?? navigator.language).startsWith("zh");

export const locale = (): string => (chinese ? "zh-CN" : "en");

export function switchLanguage(): void {
  chinese = !chinese;
  writeStored("language", locale());
}

/** The word in the reader's language, with `values` in the places of `{0}`, `{1}`… */
export function t(word: Word, ...values: (string | number)[]): string {
  return WORDS[word][chinese ? 1 : 0].replace(/\{(\d)\}/g, (_, place) => String(values[place]));
}

export const sourceName = (source: string): string =>
  (chinese && SOURCES_IN_CHINESE.get(source.replace(/^belay:/, ""))) || source;
