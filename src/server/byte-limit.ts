import type { BelayAgent } from "../core/agent.ts";
import { BelayError } from "../core/errors.ts";
import { meterOf } from "../core/meter.ts";
import { HttpError } from "../http/errors.ts";
import { rateLimitError } from "./limits.ts";
import type { Limits } from "./options.ts";
import { createRoomSizes, roomOf } from "./room-sizes.ts";
import { workspaceOf } from "./workspace-of.ts";

/** What a request adds. Input is queued first and stored afterwards, so it counts toward both limits. */
interface Addition {
  bytes: number;
  isInput: boolean;
}

/** Each method runs `write` if the user has room for it, and otherwise throws 429 or 413. */
export interface ByteLimit {
  queue<T>(userId: string | undefined, input: unknown, write: () => Promise<T>): Promise<T>;
  /** A short answer is always taken, because the input that is queued behind its turn cannot be read without it. */
  answer<T>(userId: string | undefined, answer: unknown, write: () => Promise<T>): Promise<T>;
  store<T>(userId: string | undefined, bytes: number, write: () => Promise<T>): Promise<T>;
  /** Like `store`, for a file that grows by `bytes`. One that shrinks or is deleted is never refused. */
  changeFile(agent: BelayAgent, userId: string | undefined, bytes: number, write: () => Promise<void>): Promise<void>;
}

const SHORT_ANSWER_BYTES = 4096;
const SETTINGS = ["queuedBytes", "storedBytes"] as const;

/** About the size of `value` as JSON. It makes no copy, since the value may be large. */
function bytesOf(value: unknown): number {
  if (typeof value === "string") return Buffer.byteLength(value) + 3;
  if (typeof value !== "object" || value === null) return 8;
  const parts = Array.isArray(value) ? value : [...Object.keys(value), ...Object.values(value)];
  return parts.reduce((sum: number, part) => sum + bytesOf(part), 2);
}

/** Refuses a limit that was set, and that a store of the user's own cannot count. */
export function checkStoresCountBytes(agents: BelayAgent[], given: Partial<Limits> | undefined): void {
  const agent = agents.find((each) => !meterOf(each)?.userBytes);
  const setting = SETTINGS.find((name) => given?.[name] !== undefined);
  if (!agent || !setting) return;
  const message = `server.limits.${setting} is set, but the store of "${agent.name}" does not count its users' bytes.`;
  throw new BelayError("invalid_config", `${message} Remove the setting, or use one of Belay's stores.`);
}

/** Limits each user's bytes, for all agents together. They are read from the stores, so every node sees the same. */
export function createByteLimit(agents: BelayAgent[], limits: Required<Limits>): ByteLimit {
  const isOff = SETTINGS.every((name) => limits[name] === Infinity);
  const roomSizes = createRoomSizes();
  /** Per user, the additions that are being checked or written, each with a promise of its end. */
  const inProgress = new Map<string, Map<Addition, Promise<unknown>>>();

  /** Who a user's files belong to. With `isolation: "agent"` that is no user, so all share one allowance. */
  function ownerOf(agent: BelayAgent, userId: string | undefined) {
    const workspace = workspaceOf(agent, { userId });
    return { ownerId: workspace?.owner.userId, room: workspace && roomOf(workspace) };
  }

  async function usedBy(userId: string | undefined): Promise<{ queued: number; stored: number }> {
    const used = { queued: 0, stored: 0 };
    const counted = new Set<string>();
    for (const agent of limits.storedBytes === Infinity ? [] : agents) {
      const { ownerId, room } = ownerOf(agent, userId);
      if (ownerId !== userId || !room || counted.has(room.folder)) continue;
      counted.add(room.folder);
      used.stored += await roomSizes.of(room);
    }
    for (const agent of agents) {
      const { queuedBytes = 0, storedBytes = 0 } = (await meterOf(agent)?.userBytes?.(userId ?? "")) ?? {};
      used.queued += queuedBytes;
      used.stored += queuedBytes + storedBytes;
    }
    return used;
  }

  async function refusalOf(userId: string | undefined, own: Addition, others: Addition[]) {
    if (own.isInput && own.bytes > limits.queuedBytes) {
      const message = `The input is larger than the ${limits.queuedBytes} bytes that may wait to be read`;
      return new HttpError("too_large", `${message} (server.limits.queuedBytes).`);
    }
    const used = await usedBy(userId);
    for (const { bytes, isInput } of [own, ...others]) {
      used.stored += bytes;
      if (isInput) used.queued += bytes;
    }
    if (used.stored > limits.storedBytes) {
      const message = `This would take you over the limit of ${limits.storedBytes} stored bytes`;
      return new HttpError("too_large", `${message} (server.limits.storedBytes). Delete some sessions or files.`);
    }
    if (!own.isInput || used.queued <= limits.queuedBytes) return undefined;
    return rateLimitError(`${limits.queuedBytes} bytes of input that is not read yet`, "queuedBytes");
  }

  async function admit<T>(userId: string | undefined, addition: Addition, write: () => Promise<T>): Promise<T> {
    const user = userId ?? "";
    const additions = inProgress.get(user) ?? new Map<Addition, Promise<unknown>>();
    const earlier = new Map(additions);

    async function checkAndWrite(): Promise<T> {
      let refusal = await refusalOf(userId, addition, [...earlier.keys()]);
      if (refusal && earlier.size) {
        // An earlier addition may fail, or be in the store's count already. Once all have ended, the count is exact.
        await Promise.allSettled(earlier.values());
        refusal = await refusalOf(userId, addition, []);
      }
      if (refusal) throw refusal;
      return write();
    }

    const written = checkAndWrite();
    inProgress.set(user, additions.set(addition, written));
    try {
      return await written;
    } finally {
      additions.delete(addition);
      if (!additions.size) inProgress.delete(user);
    }
  }

  const limit: ByteLimit = {
    queue: (userId, input, write) => (isOff ? write() : admit(userId, { bytes: bytesOf(input), isInput: true }, write)),
    answer: (userId, answer, write) =>
      bytesOf(answer) <= SHORT_ANSWER_BYTES ? write() : limit.queue(userId, answer, write),
    store: (userId, bytes, write) => (isOff ? write() : admit(userId, { bytes, isInput: false }, write)),
    changeFile(agent, userId, bytes, write) {
      const { ownerId, room } = ownerOf(agent, userId);
      async function writeAndCount(): Promise<void> {
        await write();
        if (room) roomSizes.add(room.folder, bytes);
      }
      return bytes > 0 ? limit.store(ownerId, bytes, writeAndCount) : writeAndCount();
    },
  };
  return limit;
}
