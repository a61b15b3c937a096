import { shellQuote } from "../process/shell.ts";

/**
 * Shell lines that start `argv` in a process group of its own, run the `meanwhile` lines, wait, and kill what is left
 * of the group. They leave its id in `$pid` and its exit code in `$status`. `variables` is shell text.
 */
export function inOwnGroup(argv: string[], meanwhile: string[], variables = ""): string[] {
  return [
    `$(command -v setsid) ${variables} ${argv.map(shellQuote).join(" ")} </dev/null 3<&- &`,
    "pid=$!",
    ...meanwhile,
    "wait $pid 2>/dev/null; status=$?",
    "kill -KILL -$pid 2>/dev/null",
  ];
}

/** The process may not have a group yet, or the machine may lack `setsid`. */
export const KILL_PID = "{ kill -KILL -$pid || kill -KILL $pid; } 2>/dev/null";
