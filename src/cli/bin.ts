#!/usr/bin/env node
import { main } from "./main.ts";
import { fail, flush } from "./output.ts";

async function exit(code: number): Promise<never> {
  await flush();
  // A user's module may hold a connection open, which would keep a finished command alive.
  process.exit(code);
}

// Standard output is for results, so a tool's console.log goes to standard error.
console.log = console.info = console.debug = console.error;
// No command was waiting for this error, so only its stack says where it came from, such as a tool's timer.
process.on("uncaughtException", (error) => void exit(fail(error, { stack: true })));
// Keep the process alive: a command may wait on unref'd timers, such as the one that polls for a lease.
setInterval(() => {}, 3_600_000);

main(process.argv.slice(2)).then(exit, (error) => exit(fail(error)));
