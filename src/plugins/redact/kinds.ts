// What `redact` finds by itself. A number's patterns have a bounded length, and an address's starts only at the start
// of a word, so the time grows linearly with the text.

export const KINDS = ["chinaId", "card", "phone", "email"] as const;
export type Kind = (typeof KINDS)[number];

/** Where a match starts, and where it ends. */
export type Range = [start: number, end: number];
export type Finder = (text: string) => Range[];

/** Full-width ASCII, wide and fixed spaces, and dashes. */
const LOOK_ALIKES = /[\uff01-\uff5e\u3000\u00a0\u2007\u2009\u202f\u2010-\u2015\u2212]/g;

/** The text with each look-alike in its ASCII form. Every character keeps its index. */
export function toHalfWidth(text: string): string {
  return text.replace(LOOK_ALIKES, (char) => {
    if (char >= "\uff01") return char.normalize("NFKC");
    return /\s/.test(char) ? " " : "-";
  });
}

/** Part of a longer code, a hash or a decimal is left alone. A label written against the number, as in tel138…, is not. */
const NUMBER_START = String.raw`(?=[\d+(])(?:(?<![a-z\d])(?<!\d\.)|(?<=tel|phone|mobile|card|\bid|\b[vw]x))`;
const NUMBER_END = String.raw`(?![a-z\d]|\.\d)`;
/** Every number of every kind has this many digits close together. */
const MANY_DIGITS = /\d(?:[ ().-]{0,3}\d){7}/;

/** Most text has no match of any kind, and this tells so in one reading. */
export const mayHaveMatch = (text: string): boolean => text.includes("@") || MANY_DIGITS.test(text);

function numbers(shapes: RegExp[], isValid: (digits: string) => boolean = () => true): Finder {
  const pattern = new RegExp(`${NUMBER_START}(?:${shapes.map(({ source }) => source).join("|")})${NUMBER_END}`, "gi");
  return (text) => {
    const ranges: Range[] = [];
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      if (isValid(match[0].replace(/[ -]/g, ""))) ranges.push([match.index, pattern.lastIndex]);
      // A valid number may start at a later group of these digits.
      else pattern.lastIndex = match.index + 1;
    }
    return ranges;
  };
}

function anyOf(...finders: Finder[]): Finder {
  return (text) => finders.flatMap((find) => find(text));
}

/** A network's prefix, and the Luhn check digit. */
function isCardNumber(digits: string): boolean {
  let sum = 0;
  for (const [position, digit] of [...digits].reverse().entries()) {
    const value = Number(digit) * (position % 2 ? 2 : 1);
    sum += value > 9 ? value - 9 : value;
  }
  return /^(?:2[2-7]|[3-6]|81)/.test(digits) && sum % 10 === 0;
}

const ID_WEIGHTS = [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2];

/** A region, a date of birth, and the check character of GB 11643. */
function isChinaId(id: string): boolean {
  if (!/^[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])/.test(id)) return false;
  const sum = ID_WEIGHTS.reduce((total, weight, index) => total + weight * Number(id[index]), 0);
  return "10X98765432"[sum % 11] === id[17]!.toUpperCase();
}

const PHONE_SHAPES = [
  // China: a mobile in groups of 3-4-4, then of 4-4-3, 4-3-4 or 3-3-5, then a landline with its area code.
  /(?:(?:\+|00)?86[ -]?|\(\+?86\) ?)?1[3-9]\d(?:(?:[ .-]| {2}| - )?\d{4}){2}/,
  /1[3-9](?:\d\d[ -]\d{4}[ -]\d{3}|\d\d[ -]\d{3}[ -]\d{4}|\d[ -]\d{3}[ -]\d{5})/,
  /(?:\(0[1-9]\d{1,2}\) ?|0[1-9]\d{1,2}[ -])\d{3,4}[ -]?\d{4}/,
  // North America.
  /(?:\+?1[ .-]?)?(?:\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}/,
  // Any number with a country code.
  /\+[1-9](?:[ ()-]{0,2}\d){8,14}/,
];

const EMAIL = /(?<![\w.%+\u00c0-\u024f-])[\w.%+\u00c0-\u024f-]+@(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}/gi;

export const rangesOf = (text: string, pattern: RegExp): Range[] =>
  Array.from(text.matchAll(pattern), ({ index, 0: found }) => [index, index + found.length]);

/** Each takes half-width text. */
export const FINDERS: Record<Kind, Finder> = {
  chinaId: numbers([/\d(?:[ -]?\d){16}[ -]?[\dx]/], isChinaId),
  card: anyOf(
    numbers([/\d{13,19}/, /\d{4}(?:[ -]\d{4}){3}/, /\d{4}[ -]\d{6}[ -]\d{4,5}/, /\d{6}[ -]\d{13}/], isCardNumber),
    // Tried apart, because three digits after a card of 16 may be its security code.
    numbers([/\d{4}(?:[ -]\d{4}){3}[ -]?\d{1,3}/], isCardNumber),
  ),
  phone: numbers(PHONE_SHAPES),
  email: (text) => (text.includes("@") ? rangesOf(text, EMAIL) : []),
};
