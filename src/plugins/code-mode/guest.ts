/** What makes every run of one script compute the same values. */
export interface Start {
  /** What the script's clock reads first. */
  now: number;
  /** Four 32-bit numbers. */
  seed: number[];
}

/**
 * Runs in QuickJS, around the script. It talks to the host in lock step: it lets the script compute until every branch
 * waits, hands over the new calls, and takes back one outcome. So the same outcomes in the same order give the same calls.
 *
 * `run` has a console, a clock and random numbers of its own, but the first writes to the host's output and the others
 * differ from run to run. The script gets these instead.
 */
const DRIVER = `
async function __drive({ now, seed, maxOutputChars }, script) {
  const waiting = new Map();
  let calls = [];
  let callCount = 0;
  let logged = "";
  let charsLeft = maxOutputChars + 1;

  function toJsonValue(_, value) {
    if (typeof value === "bigint") return String(value);
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set) return [...value];
    if (value instanceof Promise) return "[a promise that was not awaited]";
    return value instanceof Error ? String(value) : value;
  }

  function show(value) {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    return JSON.stringify(value, toJsonValue);
  }

  function print(text) {
    const kept = (text + "\\n").slice(0, charsLeft);
    charsLeft -= kept.length;
    logged += kept;
  }

  function log(...values) {
    if (charsLeft > 0) print(values.map(show).join(" "));
  }

  function callTool(name, args = {}) {
    return new Promise((resolve, reject) => {
      if (typeof args !== "object" || args === null || Array.isArray(args)) {
        throw new TypeError("tools." + name + " takes one object of arguments");
      }
      const call = { id: callCount++, name, args: JSON.stringify(args, toJsonValue) };
      // Made here, so that its stack names the line of the call.
      waiting.set(call.id, { resolve, reject, error: new Error() });
      calls.push(call);
    });
  }

  // The sfc32 generator.
  let [a, b, c, d] = seed;
  function random() {
    const sum = (a + b + d++) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + sum) | 0;
    return (sum >>> 0) / 2 ** 32;
  }

  function ScriptDate(...args) {
    if (!new.target) return new Date(now++).toString();
    return Reflect.construct(Date, args.length ? args : [now++], new.target);
  }

  const isToolName = (name) => typeof name === "string" && name !== "then" && name !== "toJSON";
  const globals = {
    tools: new Proxy({}, { get: (_, name) => (isToolName(name) ? (args) => callTool(name, args) : undefined) }),
    console: { log, info: log, warn: log, error: log, debug: log, dir: log, table: log },
    Date: Object.assign(ScriptDate, { prototype: Date.prototype, parse: Date.parse, UTC: Date.UTC, now: () => now++ }),
    Math: Object.create(Math, { random: { value: random } }),
  };
  globals.globalThis = Object.create(globalThis, Object.getOwnPropertyDescriptors(globals));

  // The script's time counts from here, after its worker has started.
  await belayHost.begin();
  let ended = false;
  const finished = script(globals)().then(
    (value) => value === undefined || print(show(value)),
    (thrown) => Promise.reject(thrown instanceof Error ? thrown : show(thrown)),
  );
  const end = () => (ended = true);
  finished.then(end, end);
  for (;;) {
    // The host answers only after all of the script's pending jobs have run.
    await belayHost.settle();
    const batch = { calls, logged, ended };
    calls = [];
    logged = "";
    const outcome = await belayHost.exchange(batch);
    if (batch.ended) return finished;
    const { resolve, reject, error } = waiting.get(outcome.id);
    waiting.delete(outcome.id);
    if (outcome.error) reject(Object.assign(error, outcome.error));
    else resolve(outcome.json === undefined ? undefined : JSON.parse(outcome.json));
  }
}`;

/** What the driver hands over each time that the script can compute no further. */
export interface Batch {
  /** `args` is JSON text. */
  calls: { id: number; name: string; args: string }[];
  logged: string;
  ended: boolean;
}

export type Outcome = { id: number; json?: string; error?: { message: string; code?: string } };

/** Models often send code as a Markdown block. The line numbers stay the same. */
const withoutFence = (code: string) => code.replace(/^(\s*)```\w*(?=\r?\n)(.*)```\s*$/s, "$1$2");

/** The source for QuickJS. The script starts on its first line, so that errors give the script's own line numbers. */
export function guestSource(code: string, settings: Start & { maxOutputChars: number }): string {
  const script = `({ tools, console, Date, Math, globalThis }) => async () => {${withoutFence(code)}\n}`;
  return `return __drive(${JSON.stringify(settings)}, ${script});${DRIVER}`;
}
