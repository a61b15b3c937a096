import type { Json } from "../../core/json.ts";
import { NOTICE_TYPES, type NotifyTarget } from "../../core/outbox.ts";
import type { Delivery, SessionKey } from "../../core/store.ts";
import { type Check, fields, httpUrl, listOf, oneOf } from "../../lib/check.ts";
import type { Control } from "../../session/control.ts";
import type { Entry } from "../../session/facts.ts";
import type { Runtime } from "../runtime.ts";
import { createNewEvents } from "./new-events.ts";
import { outboxDelivery } from "./queues.ts";
import { webhookDestination } from "./webhook.ts";

const SECRET = /^whsec_(?=.)([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;

/** It never quotes the value. */
const checkSecret: Check = (value, path) =>
  typeof value === "string" && SECRET.test(value.trim())
    ? []
    : [{ path, message: "must be whsec_ and a key in base64; make one with: echo whsec_$(openssl rand -base64 32)" }];

const checkTypes: Check = (value, path) =>
  Array.isArray(value) && !value.length
    ? [{ path, message: `must list at least one of ${NOTICE_TYPES.join(", ")}` }]
    : listOf(oneOf(...NOTICE_TYPES))(value, path);

const checkTarget = fields(
  { url: httpUrl, secret: checkSecret, on: checkTypes },
  { required: ["url", "secret", "on"] },
);

export const checkNotify: Check = (value, path) => {
  const problems = listOf(checkTarget)(value, path);
  if (problems.length) return problems;
  const urls = (value as NotifyTarget[]).map(({ url }) => url);
  const repeat = urls.findIndex((url, index) => urls.indexOf(url) < index);
  if (repeat < 0) return [];
  return [{ path: [...path, repeat, "url"], message: "is listed twice; give one entry all the types in its on" }];
};

/**
 * Returns a function that gives the notices of each entry, as deliveries for its commit. Call it when `control` has
 * just folded the entry. A copy of a session is stored whole, with no commit, so it sends none.
 */
export function createNotices(runtime: Runtime, key: SessionKey, control: Control): (entry: Entry) => Delivery[] {
  const { notify, name: agent, services } = runtime;
  if (!notify.length) return () => [];
  const { sessionId } = key;
  const userId = key.userId || undefined;
  const newEventsOf = createNewEvents(control, sessionId);

  return (entry) => {
    // A child's requests are reported to its root, which announces them.
    if (control.heritage) return [];
    const { turnId, seq, at } = entry;
    return newEventsOf(entry).flatMap((event) => {
      const targets = notify.filter(({ on }) => on.some((type) => type === event.type));
      const body = { type: event.type, agent, userId, event: { ...event, sessionId, turnId, seq, at } } as Json;
      return targets.map((target) => {
        const id = `msg_${services.world.unique()}${services.world.unique()}`;
        const destination = webhookDestination(target);
        return outboxDelivery(agent, { id, destination, at, userId, tenant: control.tenant, sessionId, body });
      });
    });
  };
}
