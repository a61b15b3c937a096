import { type Command, HELP } from "./arguments.ts";
import { commands } from "./commands.ts";

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join("\n");
}

export function overview(): string {
  return `Belay runs an agent from the terminal, or as a service.

Usage: belay <command> [flags]

Commands:
${columns(Object.entries(commands).map(([name, { about }]) => [name, about]))}

belay <command> --help describes a command, and belay --version prints the version.
Exit codes: 0 done, 1 failed, 2 wrong use, 3 the turn waits for an answer.`;
}

export function commandHelp(name: string, { about, usage = [""], details, flags }: Command): string {
  const forms = usage.map((form) => `  belay ${name} ${form && `${form} `}[flags]`);
  const rows = Object.entries({ ...flags, ...HELP }).map(([flag, { about, value, short }]): [string, string] => [
    `${short ? `-${short},` : "   "} --${flag}${value ? ` <${value}>` : ""}`,
    about,
  ]);
  return [`${about}.`, `Usage:\n${forms.join("\n")}`, details, `Flags:\n${columns(rows)}`].filter(Boolean).join("\n\n");
}
