import type { ChannelHost } from "../define.ts";
import { ChannelError } from "../define.ts";

export interface TelegramApi {
  call<T>(method: string, args: object | FormData, signal?: AbortSignal): Promise<T>;
  download(fileId: string, signal: AbortSignal): Promise<Uint8Array>;
}

interface Answer {
  ok?: boolean;
  result?: unknown;
  description?: string;
  parameters?: { retry_after?: number };
}

function errorOf(method: string, status: number, { description, parameters }: Answer): Error {
  const message = `Telegram answered ${method} with ${status}: ${description ?? "no reason"}`;
  // A token of the wrong form gets 404.
  if (status === 401 || (status === 404 && description)) return new ChannelError("unauthorized", message);
  if (status === 429) {
    return new ChannelError("rate_limited", message, { retryAfterMs: (parameters?.retry_after ?? 1) * 1000 });
  }
  const isRejected = status === 413 || ([400, 403].includes(status) && description !== undefined);
  return isRejected ? new ChannelError("rejected", message) : new Error(message);
}

export function createApi(baseURL: string, token: string, { fetch }: ChannelHost): TelegramApi {
  async function call<T>(method: string, args: object | FormData, signal?: AbortSignal): Promise<T> {
    const content =
      args instanceof FormData
        ? { body: args }
        : { body: JSON.stringify(args), headers: { "content-type": "application/json" } };
    const response = await fetch(`${baseURL}/bot${token}/${method}`, { method: "POST", signal, ...content });
    // A proxy's error page is not JSON.
    const answer = (await response.json().catch(() => ({}))) as Answer;
    if (!answer.ok) throw errorOf(method, response.status, answer);
    return answer.result as T;
  }

  return {
    call,
    async download(fileId, signal) {
      const { file_path } = await call<{ file_path: string }>("getFile", { file_id: fileId }, signal);
      const response = await fetch(`${baseURL}/file/bot${token}/${file_path}`, { signal });
      if (!response.ok) throw new Error(`Telegram answered a download with ${response.status}`);
      return new Uint8Array(await response.arrayBuffer());
    },
  };
}
