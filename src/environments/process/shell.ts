import { BelayError } from "../../core/errors.ts";
import type { Launch } from "./run-process.ts";

const LOCALE = /^(LANG|LANGUAGE|TZ|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME))$/;

export const shellQuote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * Runs `command` with bash where there is one, with standard error merged so that the order holds. The outer shell
 * stays, so that the command is never a sandbox's first process, which signals do not reach. It runs `setup` first.
 */
export const inShell = (command: string, setup = ""): string[] => [
  "/bin/sh",
  "-c",
  `exec 2>&1; ${setup}trap : TERM; command -v bash >/dev/null && shell=bash || shell=/bin/sh; $shell -c "$1"; exit $?`,
  "sh",
  command,
];

/** Commands on this machine need `/bin/sh` and process groups. */
export function assertPosix(): void {
  if (process.platform !== "win32") return;
  throw new BelayError(
    "sandbox_error",
    'Belay cannot run commands on Windows itself. Run Belay in WSL, set sandbox to a provider or { kind: "command" }, or set shell: false.',
  );
}

/** Puts a watcher beside `argv` that runs `cleanup` and kills the group if this process dies, even by SIGKILL. */
export function withWatchdog(launch: Launch, cleanup = ":"): Launch {
  const script = [
    `(trap '' TERM INT HUP; read _ <&3; ${cleanup}; kill -KILL 0) >/dev/null 2>&1 &`,
    'trap : TERM; exec 4>&2 2>/dev/null; ("$@" 2>&4 3<&- 4>&-); status=$?',
    "kill -KILL $!; wait $!; exit $status",
  ];
  return { ...launch, argv: ["/bin/sh", "-c", script.join("\n"), "sh", ...launch.argv], lifeline: true };
}

/** The locale and time zone: all that a command gets of the host's variables, besides `PATH` and `HOME`. */
export function localeVariables(): Record<string, string | undefined> {
  const names = Object.keys(process.env).filter((name) => LOCALE.test(name));
  return { LANG: "C.UTF-8", ...Object.fromEntries(names.map((name) => [name, process.env[name]])) };
}
