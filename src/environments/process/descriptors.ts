import { existsSync, openSync, readdirSync, readFileSync } from "node:fs";

const INFO = "/proc/self/fdinfo";
const CLOSE_ON_EXEC = 0o2000000;

let covers: Map<number, number> | undefined;

function isPassedOn(descriptor: number): boolean {
  try {
    const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`${INFO}/${descriptor}`, "latin1"))![1]!;
    return (Number.parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
  } catch {
    // It was closed meanwhile, as the listing's own is.
    return false;
  }
}

function findCovers(): Map<number, number> {
  if (!existsSync(INFO)) return new Map();
  const passedOn = readdirSync(INFO)
    .map(Number)
    .filter((descriptor) => descriptor > 2 && isPassedOn(descriptor));
  if (!passedOn.length) return new Map();
  const nothing = openSync("/dev/null", "r");
  return new Map(passedOn.map((descriptor) => [descriptor, nothing]));
}

/**
 * `stdio` for `spawn`, with `/dev/null` in place of each file that this process got from its launcher. Node closes only
 * the lowest of those in a child, and an open file or socket would work inside a sandbox.
 */
export function withoutInherited(stdio: ("pipe" | "ignore")[]): ("pipe" | "ignore" | number)[] {
  covers ??= findCovers();
  const length = Math.max(stdio.length - 1, ...covers.keys()) + 1;
  return Array.from({ length }, (_, descriptor) => stdio[descriptor] ?? covers!.get(descriptor) ?? "ignore");
}
