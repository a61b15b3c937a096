import { clip } from "../../lib/text.ts";
import { type Coerced, holdsRoundedInteger } from "./coerce.ts";
import type { Validation } from "./validate.ts";

/** The value to use, or why there is none. */
export type Reading = { value: unknown; problems?: string };

/** The messages of the corrections that concern a model's arguments, by kind. */
export const ARGUMENT_CORRECTIONS = {
  coerced_argument: "The model gave a value of the wrong type. It was read as the schema means.",
  long_integer: "The model gave an integer beyond 2^53, which was refused. Make that field a string in the schema.",
  unknown_argument: "The model gave an argument that the tool does not have.",
  unreadable_arguments: "The model's arguments could not be read, so the call was refused.",
  repeated_write: "One reply held the same write more than once. The repeats were not run.",
};

export type ReportCorrection = (kind: keyof typeof ARGUMENT_CORRECTIONS) => void;

export const needsReading = (given: unknown, { value, longIntegers }: Coerced): boolean =>
  value !== given || longIntegers.length > 0;

/**
 * Chooses between a model's value and its coerced form. The model's wins if it is valid, since a library's schema may
 * convert values in ways that its JSON Schema does not show.
 */
export async function chooseReading(
  given: unknown,
  { value, longIntegers }: Coerced,
  validate: (value: unknown) => Promise<Validation>,
  report: ReportCorrection,
): Promise<Reading> {
  const asGiven = await validate(given).catch(() => undefined);
  if (longIntegers.length && (!asGiven?.ok || holdsRoundedInteger(asGiven.value))) {
    report("long_integer");
    const where = clip(longIntegers.join(", "), 300) || "the value";
    const problems = `${where}: an integer beyond ${Number.MAX_SAFE_INTEGER} would be rounded, and the schema takes no text here. Do not shorten or round it`;
    return { value: given, problems };
  }
  if (asGiven?.ok) return { value: given };
  report("coerced_argument");
  return { value };
}
