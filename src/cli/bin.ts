#!/usr/bin/env node
import { main } from "./main.ts";
import { fail, flush } from "./output.ts";

async function exit(code: number): Promise<never> {
  await flush();
  // A user's module may hold a connection open, which would keep a finished command alive.
  process.exit(code);
}

// Standard output is for results, so what a user's tool logs goes with the remarks.
console.log = console.info = console.debug = console.error;
process.on("uncaughtException", (error) => void exit(fail(error)));
// What a command waits for, such as a lease, may be behind timers that do not hold the process by themselves.
setInterval(() => {}, 3_600_000);

main(process.argv.slice(2)).then(exit, (error) => exit(fail(error)));
