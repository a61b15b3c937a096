import { fstatSync } from "node:fs";
import { note, UsageError } from "./output.ts";

/** All of standard input. If no byte has come after `patienceMs`, it is taken to be empty. */
export function readStdin(limits: { megabytes: number; patienceMs?: number }): Promise<Buffer> {
  const { stdin } = process;
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    const finish = () => {
      clearTimeout(silence);
      stdin.destroy();
      resolve(Buffer.concat(chunks));
    };
    const silence = limits.patienceMs
      ? // The extra turn of the loop reads what had already arrived while this process was busy.
        setTimeout(() => setImmediate(() => size || finish()), limits.patienceMs)
      : setTimeout(() => note("Waiting for standard input. If there is none, add < /dev/null."), 3000);
    stdin.on("error", reject).on("end", finish);
    stdin.on("data", (chunk: Buffer) => {
      clearTimeout(silence);
      chunks.push(chunk);
      size += chunk.length;
      if (size <= limits.megabytes * 2 ** 20) return;
      stdin.destroy();
      reject(new UsageError(`Standard input is over ${limits.megabytes} MB. Put it in a file, and name the file.`));
    });
  });
}

/** A shell's `|` or `<`, as against the channel that a parent program gives every child and may never close. */
export function isRedirected(): boolean {
  const input = fstatSync(0);
  return input.isFIFO() || input.isFile();
}
