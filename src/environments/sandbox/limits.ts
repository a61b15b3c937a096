import { readdir, readFile } from "node:fs/promises";
import { release, totalmem } from "node:os";

const MAX_PROCESSES = 512;
const MAX_THREADS = 4096;
const CHECK_EVERY_MS = 250;

/**
 * Shell code that makes the kernel refuse more. It does not replace `watchLimits`: it limits the memory of each process
 * alone, and root's threads not at all.
 */
export function ulimits(memoryMb: number | undefined): string {
  // An older kernel would count the user's threads outside the sandbox too.
  const countsSandboxAlone = release().localeCompare("5.14", "en", { numeric: true }) >= 0;
  const threads = countsSandboxAlone ? `{ ulimit -u ${MAX_THREADS} || ulimit -p ${MAX_THREADS}; } 2>/dev/null; ` : "";
  return threads + (memoryMb ? `ulimit -d ${memoryMb * 1024} 2>/dev/null; ` : "");
}

/** A process may end at any moment, and then has no files. */
const readProc = (path: string) => readFile(`/proc/${path}`, "latin1").catch(() => "");

async function childrenOf(pid: string): Promise<string[]> {
  const threads = await readdir(`/proc/${pid}/task`).catch(() => []);
  const lists = await Promise.all(threads.map((thread) => readProc(`${pid}/task/${thread}/children`)));
  return lists.join(" ").split(" ").filter(Boolean);
}

/** The process and those below it. It stops counting past the limit. */
async function processesUnder(pid: number): Promise<string[]> {
  const found = [String(pid)];
  for (let index = 0; index < found.length && found.length <= MAX_PROCESSES; index++) {
    found.push(...(await childrenOf(found[index]!)));
  }
  return found;
}

async function sumMb(pids: string[], file: string, lines: RegExp): Promise<number> {
  let kilobytes = 0;
  for (const pid of pids) {
    for (const [, size] of (await readProc(`${pid}/${file}`)).matchAll(lines)) kilobytes += Number(size);
  }
  return kilobytes / 1024;
}

async function exceededLimit(pid: number, memoryMb: number): Promise<string | undefined> {
  const pids = await processesUnder(pid);
  if (pids.length > MAX_PROCESSES) return `${MAX_PROCESSES} processes`;
  // The first sum is quick, but counts a page that forked processes share once for each of them.
  const isOver =
    (await sumMb(pids, "status", /^Rss(?:Anon|Shmem):\s*(\d+)/gm)) > memoryMb &&
    (await sumMb(pids, "smaps_rollup", /^Pss_(?:Anon|Shmem):\s*(\d+)/gm)) > memoryMb;
  return isOver ? `${memoryMb} MB of memory` : undefined;
}

/** Kills the process group of `pid` once the processes under it pass a limit together. Returns how to stop watching. */
export function watchLimits(pid: number, memoryMb: number | undefined, onKill: (note: string) => void): () => void {
  const maxMb = memoryMb ?? Math.floor(totalmem() / 2 ** 21);
  let isWatching = true;
  const timer = setTimeout(async () => {
    const limit = await exceededLimit(pid, maxMb);
    if (!isWatching) return;
    if (!limit) return void timer.refresh();
    onKill(`The command was killed, because it passed the sandbox's limit of ${limit}`);
    try {
      process.kill(-pid, "SIGKILL");
    } catch {
      // It has just ended by itself.
    }
  }, CHECK_EVERY_MS);
  return () => {
    isWatching = false;
    clearTimeout(timer);
  };
}
