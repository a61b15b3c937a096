import { ChannelError, type ChannelHost } from "../define.ts";

/** Calls a method of Slack's Web API. An argument that is `undefined` is left out. */
export type SlackApi = <Result>(method: string, args: Record<string, unknown>, signal: AbortSignal) => Promise<Result>;

const REFUSED_TOKEN = /^(not_authed|invalid_auth|account_inactive|token_(revoked|expired)|not_allowed_token_type)$/;
/** Errors that a second attempt would meet again. */
const LASTING =
  /_not_found$|^restricted_action|^invalid_(blocks|arguments)|^(not_in_channel|is_archived|msg_too_long|cannot_dm_bot|user_disabled|messages_tab_disabled|cannot_reply_to_message|file_uploads_disabled|file_upload_size_restricted)$/;

function errorOf(method: string, setting: string, { error = "", needed }: { error?: string; needed?: string }): Error {
  const message = `Slack answered ${method} with ${error}.`;
  if (REFUSED_TOKEN.test(error)) return new ChannelError("unauthorized", `Slack refused \`${setting}\`. ${message}`);
  if (error === "missing_scope") {
    // A channel works without its other scopes, so those must not hold its messages back.
    const code = /^(chat|apps)\./.test(method) ? "unauthorized" : "rejected";
    return new ChannelError(code, `${message} Give the app the scope ${needed}, and install it again.`);
  }
  if (error === "ratelimited" || error === "rate_limited") return new ChannelError("rate_limited", message);
  return LASTING.test(error) ? new ChannelError("rejected", message) : new Error(message);
}

/** `setting` is the name under which the user gave `token`. */
export function slackApi(host: ChannelHost, baseURL: string, setting: string, token: string): SlackApi {
  return async <Result>(method: string, args: Record<string, unknown>, signal: AbortSignal) => {
    // Every method takes a form, and only some take JSON.
    const body = new URLSearchParams();
    for (const [name, value] of Object.entries(args)) {
      if (value !== undefined) body.set(name, typeof value === "string" ? value : JSON.stringify(value));
    }
    const headers = { authorization: `Bearer ${token}` };
    const response = await host.fetch(`${baseURL}/${method}`, { method: "POST", headers, body, signal });
    if (response.status === 429) {
      const retryAfterMs = Number(response.headers.get("retry-after")) * 1000 || undefined;
      throw new ChannelError("rate_limited", `Slack's rate limit for ${method} was reached.`, { retryAfterMs });
    }
    if (!response.ok) throw new Error(`Slack answered ${method} with status ${response.status}.`);
    const result = (await response.json()) as Result & { ok: boolean; error?: string };
    if (!result.ok) throw errorOf(method, setting, result);
    return result;
  };
}
