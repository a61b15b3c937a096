import { parseArgs } from "node:util";
import { closestName } from "../lib/check.ts";
import { clip } from "../lib/text.ts";
import { UsageError } from "./output.ts";

export interface Flag {
  about: string;
  /** What its value is called in the help. A flag without one is a switch. */
  value?: string;
  short?: string;
  /** The only values that it takes. */
  choices?: readonly string[];
}

export interface Invocation {
  /** The positional arguments after the command's name. */
  words: string[];
  values: Record<string, string | undefined>;
  /** Every value of each flag, for one that may be given more than once. `values` has the last. */
  lists?: Record<string, string[]>;
  switches: ReadonlySet<string>;
  /** The person does not trust the working folder, so its configuration is not loaded. */
  ignoresFolder?: boolean;
}

export interface Command {
  about: string;
  /** The arguments of each form of the command. If unset, the command takes only flags. */
  usage?: string[];
  details?: string;
  flags: Record<string, Flag>;
  /** In a terminal, it asks before it loads settings that it only found in the working folder. */
  asksForTrust?: boolean;
  /** Imports the command. The function that it returns resolves to the exit code. */
  load(): Promise<(invocation: Invocation) => Promise<number>>;
}

export const HELP: Record<string, Flag> = { help: { short: "h", about: "Show this help" } };

export function unknownNameMessage(kind: string, typed: string, names: string[]): string {
  // Two swapped letters count as two edits, which would make --modle closer to --mode than to --model.
  const letters = (name: string) => [...name].sort().join("");
  const near = names.find((name) => letters(name) === letters(typed)) ?? closestName(typed, names);
  return `There is no ${kind} "${clip(typed, 60)}".${near ? ` Did you mean ${near}?` : ""}`;
}

export function parseArguments(name: string, command: Command, args: string[]): Invocation {
  const flags = { ...command.flags, ...HELP };
  const options = Object.fromEntries(
    Object.entries(flags).map(([flag, { value, short }]) => [
      flag,
      { type: value ? ("string" as const) : ("boolean" as const), ...(short && { short }) },
    ]),
  );
  const wrong = (message: string) => new UsageError(`${message} See belay ${name} --help.`);
  const words: string[] = [];
  const values: Invocation["values"] = {};
  const lists: Record<string, string[]> = {};
  const switches = new Set<string>();
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional") words.push(token.value);
    if (token.kind !== "option") continue;
    if (!Object.hasOwn(flags, token.name)) {
      const names = Object.keys(flags).map((flag) => `--${flag}`);
      const dashed = /\s/.test(args[token.index]!) ? " Put -- before text that starts with a dash." : "";
      throw wrong(unknownNameMessage("flag", token.rawName, token.rawName.length > 2 ? names : []) + dashed);
    }
    const { value: wanted, choices } = flags[token.name]!;
    if (!wanted) {
      if (token.value !== undefined) throw wrong(`${token.rawName} takes no value.`);
      switches.add(token.name);
    } else if (choices && !choices.includes(token.value ?? "")) {
      throw wrong(`${token.rawName} takes one of: ${choices.join(", ")}.`);
    } else if (!token.value || (!token.inlineValue && token.value.startsWith("--"))) {
      throw wrong(`${token.rawName} needs a value: --${token.name} <${wanted}>.`);
    } else {
      values[token.name] = token.value;
      lists[token.name] = [...(lists[token.name] ?? []), token.value];
    }
  }
  if (words.length && !command.usage) throw wrong(`belay ${name} takes only flags, not "${clip(words[0]!, 60)}".`);
  return { words, values, lists, switches };
}

/** The same command line, as if `--session` had named this session. */
export function withSession(invocation: Invocation, session: string): Invocation {
  return { ...invocation, values: { ...invocation.values, session } };
}

/** The file or folder that `--config` or `BELAY_CONFIG` names, if either does. */
export function namedConfig({ values }: Invocation, env = process.env): string | undefined {
  return values.config ?? (env.BELAY_CONFIG || undefined);
}
