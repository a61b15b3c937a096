import { Webhook } from "standardwebhooks";
import { check, errorMessage } from "../../kit.ts";
import { type ChannelChat, ChannelError, defineChannel } from "../define.ts";
import { checkBaseURL } from "../shared/base-url.ts";
import { downloadFile, errorOf, MAX_COMMENT_LENGTH, markAsBot } from "../shared/repository-comments.ts";
import { isSameSecret } from "../shared/signature.ts";
import { type Address, type GitLabEvent, postOf, toMessage } from "./events.ts";

interface Settings {
  token: string;
  /** The webhook's signing token, which starts with `whsec_`, or else its secret token. */
  secret: string;
  /** The token's user. Without it, GitLab is asked. */
  login?: string;
  baseURL?: string;
}

function verify(secret: string, headers: Headers, body: Buffer): void {
  if (isSameSecret(headers.get("x-gitlab-token"), secret)) return;
  if (!secret.startsWith("whsec_")) throw new ChannelError("unauthorized", "The secret token is not `secret`.");
  try {
    new Webhook(secret).verify(body, Object.fromEntries(headers));
  } catch (error) {
    throw new ChannelError("unauthorized", `The signature is refused: ${errorMessage(error)}.`);
  }
}

export const gitlab = defineChannel<Settings>({
  settings: check.object(
    { token: check.nonEmptyString, secret: check.nonEmptyString, login: check.nonEmptyString, baseURL: checkBaseURL },
    { required: ["token", "secret"] },
  ),

  create({ token, secret, login, baseURL = "https://gitlab.com" }, host) {
    const api = `${baseURL.replace(/(\/api\/v4)?\/*$/, "")}/api/v4`;

    async function request(path: string, init: RequestInit, headers: Record<string, string> = {}): Promise<Response> {
      const response = await host.fetch(`${api}/${path}`, { ...init, headers: { ...headers, "private-token": token } });
      if (!response.ok) throw await errorOf("GitLab", response);
      return response;
    }

    async function lookUpLogin(signal: AbortSignal): Promise<string> {
      const user = (await (await request("user", { signal })).json()) as { username: string };
      login = user.username;
      return login;
    }

    async function comment(chat: ChannelChat, text: string, signal: AbortSignal): Promise<void> {
      const { projectId, topic, discussion, internal } = chat.data as Address;
      // A reply in a discussion is internal if the discussion is.
      const path = `projects/${projectId}/${topic}/${discussion ? `discussions/${discussion}/` : ""}notes`;
      const body = JSON.stringify({ body: markAsBot(text), internal });
      await request(path, { method: "POST", body, signal }, { "content-type": "application/json" });
    }

    return {
      format: { dialect: "github", maxLength: MAX_COMMENT_LENGTH },
      rate: { perSecond: 1 },
      check: lookUpLogin,

      async webhook({ headers, body, signal }) {
        verify(secret, headers, body);
        const event: GitLabEvent = JSON.parse(body.toString());
        const post = postOf(event);
        if (!post?.body.includes("@")) return;
        const botName = login ?? (await lookUpLogin(signal));
        if (event.user.username.toLowerCase() === botName.toLowerCase()) return;
        await host.receive(toMessage(event, post, botName));
      },

      send: (chat, { text, signal }) => comment(chat, text, signal),

      async sendFile(chat, { name, mediaType, data, signal }) {
        const body = new FormData();
        body.set("file", new Blob([Buffer.from(data)], { type: mediaType }), name);
        const path = `projects/${(chat.data as Address).projectId}/uploads`;
        const upload = (await (await request(path, { method: "POST", body, signal })).json()) as { markdown: string };
        await comment(chat, upload.markdown, signal);
      },

      download: (path, signal) =>
        downloadFile("GitLab", host, `${api}/projects/${path}`, { headers: { "private-token": token }, signal }),
    };
  },
});
