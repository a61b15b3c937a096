import { clip } from "../../kit.ts";
import type { ChannelAdapter, ChannelButton, ChannelChat, ChannelHost } from "../define.ts";
import type { SlackApi } from "./api.ts";
import type { Address } from "./events.ts";

const threadOf = (chat: ChannelChat) => (chat.data as Address | undefined)?.thread;

function blocksOf(text: string, buttons: ChannelButton[]) {
  const elements = buttons.slice(0, 25).map(({ label, value }) => ({
    type: "button",
    action_id: value,
    value,
    text: { type: "plain_text", text: clip(label, 75) },
  }));
  // Without `verbatim`, Slack turns the words "@channel" into a mention.
  return [
    { type: "section", text: { type: "mrkdwn", text, verbatim: true } },
    { type: "actions", elements },
  ];
}

export function createSender(api: SlackApi, host: ChannelHost): Pick<ChannelAdapter, "send" | "sendFile" | "draft"> {
  function post(chat: ChannelChat, text: string, buttons: ChannelButton[] | undefined, signal: AbortSignal) {
    const blocks = buttons?.length ? blocksOf(text, buttons) : undefined;
    // A preview would make Slack fetch an address that the model chose, or use up a sign-in link.
    const noPreviews = { unfurl_links: false, unfurl_media: false };
    const message = { channel: chat.id, thread_ts: threadOf(chat), text, blocks, ...noPreviews };
    return api<{ ts: string }>("chat.postMessage", message, signal);
  }

  return {
    async send(chat, { text, buttons, signal }) {
      await post(chat, text, buttons, signal);
    },

    async sendFile(chat, { name, data, signal }) {
      const file = { filename: name, length: data.length };
      const slot = await api<{ upload_url: string; file_id: string }>("files.getUploadURLExternal", file, signal);
      const headers = { "content-type": "application/octet-stream" };
      const upload = await host.fetch(slot.upload_url, { method: "POST", headers, body: Buffer.from(data), signal });
      if (!upload.ok) throw new Error(`Slack answered an upload with status ${upload.status}.`);
      const share = { files: [{ id: slot.file_id, title: name }], channel_id: chat.id, thread_ts: threadOf(chat) };
      await api("files.completeUploadExternal", share, signal);
    },

    // A draft is a message that is edited. Slack's own streams can only append, and a dialect rewrites earlier text.
    draft(chat) {
      let ts: string | undefined;
      async function show(text: string, signal: AbortSignal) {
        if (ts) await api("chat.update", { channel: chat.id, ts, text, parse: "none" }, signal);
        else ({ ts } = await post(chat, text, undefined, signal));
      }
      return {
        update: (text, signal) => show(`${text} …`, signal),
        finish: show,
        async discard(signal) {
          if (ts) await api("chat.delete", { channel: chat.id, ts }, signal);
        },
      };
    },
  };
}
