import { fstatSync } from "node:fs";
import { note, UsageError } from "./output.ts";

/** All of standard input. If no byte has come after `firstByteTimeoutMs`, it is taken to be empty. */
export function readStdin(limits: { megabytes: number; firstByteTimeoutMs?: number }): Promise<Buffer> {
  const { stdin } = process;
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    const finish = () => {
      clearTimeout(silence);
      stdin.destroy();
      resolve(Buffer.concat(chunks));
    };
    const silence = limits.firstByteTimeoutMs
      ? // The extra turn of the loop reads what had already arrived while this process was busy.
        setTimeout(() => setImmediate(() => size || finish()), limits.firstByteTimeoutMs)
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

/** Whether standard input is a shell's `|` or `<`. Otherwise it may be a socket that a parent program never closes. */
export function isRedirected(): boolean {
  const input = fstatSync(0);
  return input.isFIFO() || input.isFile();
}
