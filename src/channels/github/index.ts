import { check } from "../../kit.ts";
import { type ChannelChat, ChannelError, defineChannel } from "../define.ts";
import { checkBaseURL } from "../shared/base-url.ts";
import { downloadFile, errorOf, MAX_COMMENT_LENGTH, markAsBot } from "../shared/repository-comments.ts";
import { hmacHex, isSameSecret } from "../shared/signature.ts";
import { parsePayload } from "../shared/webhook-body.ts";
import { type Address, type GitHubEvent, postOf, toMessage } from "./events.ts";

interface Settings {
  token: string;
  secret: string;
  /** The token's user. Without it, GitHub is asked. */
  login?: string;
  baseURL?: string;
}

export const github = defineChannel<Settings>({
  settings: check.object(
    { token: check.nonEmptyString, secret: check.nonEmptyString, login: check.nonEmptyString, baseURL: checkBaseURL },
    { required: ["token", "secret"] },
  ),

  create({ token, secret, login, baseURL = "https://api.github.com" }, host) {
    const api = baseURL.replace(/\/+$/, "");
    const webOrigin = new URL(api).origin.replace("//api.", "//");
    const uploadOrigin = new URL(api).origin.replace("//api.", "//uploads.");
    const headers = {
      authorization: `Bearer ${token}`,
      accept: "application/vnd.github+json",
      "x-github-api-version": "2022-11-28",
      "user-agent": "belay",
    };

    async function request<Result>(url: string, init: RequestInit, type = "application/json"): Promise<Result> {
      const response = await host.fetch(url, { ...init, headers: { ...headers, "content-type": type } });
      if (!response.ok) throw await errorOf("GitHub", response);
      return (await response.json()) as Result;
    }

    async function lookUpLogin(signal: AbortSignal): Promise<string> {
      const user = await request<{ login: string }>(`${api}/user`, { signal });
      login = user.login;
      return login;
    }

    async function comment(chat: ChannelChat, text: string, signal: AbortSignal): Promise<void> {
      const { number, reviewComment } = chat.data as Address;
      const path = reviewComment ? `pulls/${number}/comments/${reviewComment}/replies` : `issues/${number}/comments`;
      const body = JSON.stringify({ body: markAsBot(text) });
      await request(`${api}/repos/${chat.id}/${path}`, { method: "POST", body, signal });
    }

    return {
      format: { dialect: "github", maxLength: MAX_COMMENT_LENGTH },
      rate: { perSecond: 1 },
      check: lookUpLogin,

      async webhook({ headers, body, signal }) {
        if (!isSameSecret(headers.get("x-hub-signature-256"), `sha256=${hmacHex(secret, body)}`)) {
          throw new ChannelError("unauthorized", "The signature does not match `secret`.");
        }
        const name = headers.get("x-github-event") ?? "";
        const event = parsePayload<GitHubEvent>(headers, body);
        const post = postOf(name, event);
        if (!post?.body?.includes("@")) return;
        const botLogin = login ?? (await lookUpLogin(signal));
        if (post.user.login.toLowerCase() === botLogin.toLowerCase()) return;
        await host.receive(toMessage(name, event, botLogin, webOrigin));
      },

      send: (chat, { text, signal }) => comment(chat, text, signal),

      async sendFile(chat, { name, mediaType, data, signal }) {
        if (!mediaType.startsWith("image/")) throw new ChannelError("rejected", "GitHub takes no file but an image.");
        const repository_id = String((chat.data as Address).repositoryId);
        const query = new URLSearchParams({ name, content_type: mediaType, repository_id });
        const upload = { method: "POST", body: Buffer.from(data), signal };
        const address = `${uploadOrigin}/user-attachments/assets?${query}`;
        const { url } = await request<{ url: string }>(address, upload, "application/octet-stream");
        await comment(chat, `![${name.replace(/[^\p{L}\p{N}.-]+/gu, " ")}](${url})`, signal);
      },

      download: (path, signal) => downloadFile("GitHub", host, `${webOrigin}${path}`, { headers, signal }),
    };
  },
});
