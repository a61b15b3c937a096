import { RELEASE } from "../core/release.ts";
import { namedConfig, parseArguments, unknownNameMessage } from "./arguments.ts";
import { commands } from "./commands.ts";
import { loadEnvFile } from "./config/env-file.ts";
import { commandHelp, overview } from "./help.ts";
import { EXIT, note, print, UsageError } from "./output.ts";

/** Runs one command line, and gives its exit code. */
export async function main([name, ...rest]: string[]): Promise<number> {
  if (name === undefined) {
    note(overview());
    return EXIT.usage;
  }
  if (["--version", "-v", "-V", "version"].includes(name)) {
    print(RELEASE);
    return EXIT.done;
  }
  if (["--help", "-h", "help"].includes(name)) {
    print(rest[0] ? commandHelp(rest[0], find(rest[0])) : overview());
    return EXIT.done;
  }
  const command = find(name);
  let invocation = parseArguments(name, command, rest);
  if (invocation.switches.has("help")) {
    print(commandHelp(name, command));
    return EXIT.done;
  }
  const named = namedConfig(invocation);
  if (command.asksForTrust && !named && process.stdin.isTTY) {
    invocation = await (await import("./config/trust.ts")).withFolderTrust(invocation);
  }
  // With --watch, each run of the server reads .env for itself.
  if (command.flags.config && !invocation.switches.has("watch") && !invocation.ignoresFolder) {
    for (const warning of await loadEnvFile(named ?? ".", process.env)) note(`warning: ${warning}`);
  }
  const run = await command.load();
  return run(invocation);
}

function find(name: string) {
  if (Object.hasOwn(commands, name)) return commands[name]!;
  if (name.startsWith("-")) throw new UsageError(`The command comes before its flags, as in: belay run ${name} …`);
  throw new UsageError(`${unknownNameMessage("command", name, Object.keys(commands))} See belay --help.`);
}
