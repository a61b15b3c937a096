import { randomUUID } from "node:crypto";
import type { ChannelChat, ChannelDraft } from "../define.ts";
import type { DingTalkApi } from "./api.ts";
import { addressOf } from "./read-message.ts";

interface Delivery {
  result?: { deliverResults?: { success: boolean; errorMsg?: string }[] };
}

function destinationOf(chat: ChannelChat, robotCode: string): object {
  if (chat.isGroup) {
    return {
      openSpaceId: `dtv1.card//IM_GROUP.${chat.id}`,
      imGroupOpenSpaceModel: { supportForward: true },
      imGroupOpenDeliverModel: { robotCode },
    };
  }
  return {
    openSpaceId: `dtv1.card//IM_ROBOT.${addressOf(chat).staffId}`,
    imRobotOpenSpaceModel: { supportForward: true },
    imRobotOpenDeliverModel: { spaceType: "IM_ROBOT", robotCode },
  };
}

/** A draft in an AI card. */
export function createDraft(
  api: DingTalkApi,
  chat: ChannelChat,
  { robotCode, cardTemplateId }: { robotCode: string; cardTemplateId: string },
): ChannelDraft {
  const outTrackId = randomUUID();
  let isDelivered = false;

  async function deliver(signal: AbortSignal): Promise<void> {
    const card = { cardTemplateId, outTrackId, cardData: { cardParamMap: { content: "" } }, callbackType: "STREAM" };
    const body = { ...card, userIdType: 1, ...destinationOf(chat, robotCode) };
    const { result } = await api.call<Delivery>("POST", "/v1.0/card/instances/createAndDeliver", body, signal);
    // A card that nobody got can still be written to, which would lose the answer.
    const failed = result?.deliverResults?.find(({ success }) => !success);
    if (failed) throw new Error(`DingTalk did not deliver the card: ${failed.errorMsg}`);
    isDelivered = true;
  }

  async function write(content: string, isFinalize: boolean, signal: AbortSignal): Promise<void> {
    if (!isDelivered) await deliver(signal);
    const body = { outTrackId, guid: randomUUID(), key: "content", content, isFull: true, isFinalize, isError: false };
    await api.call("PUT", "/v1.0/card/streaming", body, signal);
  }

  return {
    update: (text, signal) => write(text, false, signal),
    finish: (text, signal) => write(text, true, signal),
    async discard(signal) {
      if (isDelivered) await write("…", true, signal);
    },
  };
}
