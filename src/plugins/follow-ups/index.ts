import {
  BelayError,
  type Check,
  type Context,
  check,
  clip,
  digest,
  hasCode,
  isBlank,
  type Plugin,
  type PluginHost,
  type ScheduledTurn,
  sessionTimeZone,
  type Tool,
} from "../../kit.ts";
import { followUpIdOf, release, removeIfErased, reserve } from "./reservations.ts";
import { showTime, whenOf } from "./when.ts";

export interface FollowUpsSettings {
  /** How many may wait for one user, over all sessions. Default 20. */
  max?: number;
  /** The least time between two turns of a cron, or of a chain of follow-ups. Default 60,000. */
  minIntervalMs?: number;
}

export const followUpsSettings: Check = check.object({ max: check.integer(1, 1000), minIntervalMs: check.integer(0) });

/** It tells follow-ups from the turns that the application scheduled, which the model must not see or cancel. */
const ID_PREFIX = "followup_";
const MAX_INPUT_CHARS = 10_000;

const isFollowUp = ({ turnId }: { turnId: string }) => turnId.startsWith(ID_PREFIX);

function describe(turn: Omit<ScheduledTurn, "input">, ctx: Context): string {
  const repeats = turn.repeat ? `, then by the cron "${turn.repeat.cron}"` : "";
  return `${followUpIdOf(turn)} runs at ${showTime(turn.at, sessionTimeZone.get(ctx))}${repeats}`;
}

/**
 * Lets the model order later turns of its session, once or by cron.
 *
 * @example
 * const plugins = [followUps({ max: 5 })];
 */
export function followUps(settings: FollowUpsSettings = {}): Plugin {
  check.settings("followUps", settings, followUpsSettings);
  const { max = 20, minIntervalMs = 60_000 } = settings;
  let host: PluginHost;

  const sessionOf = ({ userId, sessionId }: Context) => host.session({ userId, sessionId });
  const waitingIn = async (ctx: Context) => (await sessionOf(ctx).scheduled()).filter(isFollowUp);

  const order: Tool<{ input: string; at?: string; cron?: string }> = {
    name: "follow_up",
    description: "Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.",
    input: {
      type: "object",
      properties: {
        input: { type: "string", description: "What to do then." },
        at: { type: "string", description: "A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d." },
        cron: { type: "string", description: "In local time, such as 0 9 * * 1-5." },
      },
      required: ["input"],
    },
    strict: true,
    effect: "idempotent",
    async run({ input, ...time }, ctx) {
      const id = ID_PREFIX + digest(`${ctx.sessionId} ${ctx.idempotencyKey}`, 12);
      // After a crash it may be stored already, and its time may have passed since.
      const stored = (await waitingIn(ctx)).find(({ turnId }) => turnId === id);
      if (stored) return `${describe(stored, ctx)}.`;

      if (isBlank(input) || input.length > MAX_INPUT_CHARS) {
        throw new BelayError("invalid_input", `input must be 1 to ${MAX_INPUT_CHARS} characters.`);
      }
      const when = whenOf(time, { timeZone: sessionTimeZone.get(ctx), minIntervalMs, isChained: isFollowUp(ctx) });
      await reserve(host, ctx.userId, { id, sessionId: ctx.sessionId, turnId: ctx.turnId }, max);
      try {
        ctx.signal.throwIfAborted();
        await host.scheduleTurn(ctx, { turnId: id, input, ...when });
      } catch (error) {
        // After a failure of the store it may have been stored, so it keeps its place until the turn ends.
        if (!hasCode(error, "store_unavailable")) {
          await release(host, ctx, id);
          await removeIfErased(host, ctx.userId);
        }
        throw error;
      }
      return `${describe({ turnId: id, ...when }, ctx)}.`;
    },
  };

  const list: Tool = {
    name: "follow_up_list",
    description: "List this conversation's follow-ups.",
    input: { type: "object", properties: {} },
    strict: true,
    effect: "read",
    async run(_, ctx) {
      const lines = (await waitingIn(ctx)).map((turn) => `${describe(turn, ctx)}: ${JSON.stringify(turn.input)}`);
      return lines.join("\n") || "There are none.";
    },
  };

  const cancel: Tool<{ id: string }> = {
    name: "follow_up_cancel",
    description: "Cancel a follow-up.",
    input: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
    strict: true,
    effect: "idempotent",
    async run({ id }, ctx) {
      const turn = (await waitingIn(ctx)).find((each) => followUpIdOf(each) === id || each.turnId === id);
      if (!turn) {
        const message = `No follow-up ${clip(id, 100)} waits in this conversation. follow_up_list shows those that do.`;
        throw new BelayError("not_found", message);
      }
      await sessionOf(ctx).interrupt(turn.turnId);
      await release(host, ctx, followUpIdOf(turn));
      return "Cancelled.";
    },
  };

  return {
    name: "followUps",
    start(started) {
      host = started;
    },
    // A child's session is not one that the user reads.
    prepare: (ctx) => (ctx.parent ? undefined : { tools: [order, list, cancel] }),
    beforeStep(step, ctx) {
      const isFirstStep = step.task.length === 1 && step.messages.at(-1) === step.task[0];
      if (!isFollowUp(ctx) || !isFirstStep || step.reason !== "step") return;
      step.note(`The message above is not the user's. It is your follow-up ${followUpIdOf(ctx)}, whose time has come.`);
    },
    eraseSession: (caller) => release(host, caller),
  };
}
