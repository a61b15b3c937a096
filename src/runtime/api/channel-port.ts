import type { BelayAgent } from "../../core/agent.ts";
import { type ChannelPort, type ContextPart, channelDestination, chatsAgent } from "../../core/channel-port.ts";
import { type FilePart, type Part, partsOf, textOf } from "../../core/message.ts";
import type { Delivery } from "../../core/store.ts";
import { referenceMessage } from "../../engine/context/references.ts";
import { hasHook } from "../../engine/middleware.ts";
import { detectImageType } from "../../lib/image-type.ts";
import { channelOf, speakerOf } from "../../session/channel.ts";
import { activeTurn, blockingRequests } from "../../session/control.ts";
import { interruptsTurn } from "../../session/inbox.ts";
import { loadView, unansweredRequests } from "../log/views.ts";
import { chatKeyPrefix, replyDelivery } from "../outbox/chats.ts";
import { createQueueRunner, type QueueRunner } from "../outbox/queue-runner.ts";
import { sendQueue } from "../outbox/send-queue.ts";
import { withLease } from "../outbox/with-lease.ts";
import { readAttachments } from "./attachments.ts";
import { guardContent, guardText } from "./enqueue.ts";
import { type AgentScope, keyOf } from "./scope.ts";
import { openSession } from "./session.ts";
import { channelOfSubmission } from "./validate.ts";

/** A platform's own limit is far shorter, except for a large file. */
const SEND_TIMEOUT_MS = 150_000;

/** Several platforms give an image no name or type, so its bytes decide. */
function toPart(part: ContextPart): Part | FilePart {
  if (part.type === "text") return part;
  if (part.type === "place") return { type: "text", text: textOf(referenceMessage("this chat", part.text).content) };
  const mediaType = detectImageType(part.bytes) ?? "application/octet-stream";
  return { type: "file", name: part.name, url: `data:${mediaType};base64,${part.bytes.toString("base64")}` };
}

/** What a channel gets of an agent. It is loaded only if a channel is configured. */
export function createChannelPort(agent: BelayAgent, scope: AgentScope, outbox: QueueRunner): ChannelPort {
  const { runtime, definition } = scope;
  const { store, closing } = runtime;
  const chats = createQueueRunner(runtime, chatsAgent(runtime.name), { keepsEmpty: true });
  runtime.closed.addEventListener("abort", () => void chats.stop());
  // A chat's inbox is stored too, so its text passes `onInput` before that, and not again.
  const guardedScope = { ...scope, isInputGuarded: true };
  const hasGuard = hasHook(definition.middleware, "onInput");

  return {
    agent,
    store,
    closing,
    chatKeyPrefix,
    serveChats: chats.add,
    addSender: (channel, send) => outbox.add(channelDestination(channel), sendQueue(runtime, send, SEND_TIMEOUT_MS)),
    pollSoon() {
      chats.pollSoon();
      outbox.pollSoon();
    },
    replyDelivery: (channel, owner, reply) => replyDelivery(runtime, channel, owner, reply),
    withLease: (key, signal, work) => withLease(runtime, key, { signal, endsAtExpiry: true }, work),
    guard: hasGuard ? (ids, text) => guardText(scope, keyOf(scope, ids), text, ids.auth) : undefined,

    async submit(ids, { requestId, channel, extra, speakerName, context, text, checkLease, commit }) {
      const key = keyOf(scope, ids);
      const { input, saveFiles } = await readAttachments(scope, key, context.map(toPart));
      const after = partsOf(await guardContent(scope, key, input as Part[], ids.auth));
      if (saveFiles) {
        await checkLease();
        await saveFiles();
      }
      const content = after.length ? [...(text ? partsOf(text) : []), ...after] : text;
      const options = { requestId, extra };
      channelOfSubmission.set(options, channel);
      const deliver = (delivery: Delivery) => commit(delivery).then(() => true);
      return openSession({ ...guardedScope, deliver }, ids).submit(
        [{ role: "user", name: speakerName, content }],
        options,
      );
    },

    respond: (ids, ...answer) => openSession(guardedScope, ids).respond(...answer),

    async waits(ids) {
      const key = keyOf(scope, ids);
      const view = await loadView(store, key);
      const { control, items } = view;
      const { turn } = control;
      const active = turn && activeTurn(control) ? [turn.id] : [];
      const queued = items.flatMap(({ id, type }) => (type === "turn" && id !== turn?.id ? id : []));
      const turnId = [...active, ...queued].find((id) => !interruptsTurn(items, id));
      const blocking = new Set(blockingRequests(control).map(({ id }) => id));
      const isStopping = turn !== undefined && turnId !== turn.id;
      const requests = unansweredRequests(view)
        .map((request) => ({ request, speaker: speakerOf(control, request.id), blocks: blocking.has(request.id) }))
        .filter(({ blocks }) => !(blocks && isStopping));
      return {
        turnId,
        requests,
        tenant: control.tenant,
        chat: channelOf(control, key.sessionId),
        contextFrom: control.contextFrom,
      };
    },
  };
}
