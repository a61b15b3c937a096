import { extname } from "node:path";
import { check } from "../../kit.ts";
import { type ChannelAdapter, type ChannelChat, ChannelError, type ChannelHost, defineChannel } from "../define.ts";
import { checkBaseURL } from "../shared/base-url.ts";
import { downloadedBytes, type OutgoingFile, showsAsImage } from "../shared/media.ts";
import { rejectIfNotPermitted } from "../shared/missing-permission.ts";
import { previewOf } from "../shared/preview.ts";
import { createApi, type DingTalkSettings } from "./api.ts";
import { createDraft } from "./draft.ts";
import { addressOf } from "./read-message.ts";
import { holdStream } from "./stream.ts";

/** A direct message can fail in these ways with status 200. */
interface BatchResult {
  invalidStaffIdList?: string[];
  flowControlledStaffIdList?: string[];
}

function createAdapter(settings: DingTalkSettings, host: ChannelHost): ChannelAdapter {
  const { clientId: robotCode, cardTemplateId } = settings;
  const api = createApi(settings, host);

  /** Unlike a session webhook, this works at any time and for files. It uses up the organisation's quota of calls. */
  async function sendAsRobot(chat: ChannelChat, msgKey: string, content: object, signal: AbortSignal): Promise<void> {
    const message = { robotCode, msgKey, msgParam: JSON.stringify(content) };
    if (chat.isGroup) {
      await api.call("POST", "/v1.0/robot/groupMessages/send", { ...message, openConversationId: chat.id }, signal);
      return;
    }
    const { staffId } = addressOf(chat);
    if (!staffId) throw new ChannelError("rejected", "DingTalk cannot send this to a person outside the organisation.");
    const body = { ...message, userIds: [staffId] };
    const result = await api.call<BatchResult>("POST", "/v1.0/robot/oToMessages/batchSend", body, signal);
    if (result.flowControlledStaffIdList?.length) {
      throw new ChannelError("rate_limited", `DingTalk limits the messages to ${staffId}.`);
    }
    if (result.invalidStaffIdList?.length) throw new ChannelError("rejected", `DingTalk has no user ${staffId}.`);
  }

  async function sendFile(chat: ChannelChat, file: OutgoingFile): Promise<void> {
    const { name, data, signal } = file;
    const isImage = showsAsImage(file);
    const mediaId = await api.upload(isImage ? "image" : "file", new File([data], name), signal);
    if (isImage) return sendAsRobot(chat, "sampleImageMsg", { photoURL: mediaId }, signal);
    await sendAsRobot(
      chat,
      "sampleFile",
      { mediaId, fileName: name, fileType: extname(name).slice(1) || "file" },
      signal,
    );
  }

  return {
    // A message may have 15,000 bytes, and a Chinese character takes three.
    format: { dialect: "dingtalk", maxLength: 4000 },
    rate: { perSecond: 20, perChatPerMinute: 20 },
    async check(signal) {
      await api.fetchToken(signal);
      return "a DingTalk app";
    },
    connect: (connection) => holdStream(api, host, connection),
    async send(chat, { text, signal }) {
      const markdown = { title: previewOf(text), text };
      const { webhook, webhookLapsesAt = Number.POSITIVE_INFINITY } = addressOf(chat);
      if (webhook && Date.now() < webhookLapsesAt) {
        const wasSent = await api.postToSession(webhook, { msgtype: "markdown", markdown }, signal);
        if (wasSent) return;
      }
      await sendAsRobot(chat, "sampleMarkdown", markdown, signal);
    },
    sendFile: (chat, file) => sendFile(chat, file).catch(rejectIfNotPermitted),
    async download(downloadCode, signal) {
      const path = "/v1.0/robot/messageFiles/download";
      const { downloadUrl } = await api.call<{ downloadUrl: string }>(
        "POST",
        path,
        { robotCode, downloadCode },
        signal,
      );
      return downloadedBytes(await host.fetch(downloadUrl, { signal }));
    },
    draft(chat) {
      const takesCards = chat.isGroup || addressOf(chat).staffId;
      return cardTemplateId && takesCards ? createDraft(api, chat, { robotCode, cardTemplateId }) : undefined;
    },
    directChat: (staffId) => ({ id: staffId, isGroup: false, data: { staffId } }),
  };
}

export const dingtalk = defineChannel<DingTalkSettings>({
  settings: check.object(
    {
      clientId: check.nonEmptyString,
      clientSecret: check.nonEmptyString,
      cardTemplateId: check.nonEmptyString,
      baseURL: checkBaseURL,
    },
    { required: ["clientId", "clientSecret"] },
  ),
  create: createAdapter,
});
