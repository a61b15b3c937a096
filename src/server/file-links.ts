import { createHmac, timingSafeEqual } from "node:crypto";
import type { BelayAgent } from "../core/agent.ts";
import type { Caller } from "../core/context.ts";
import { meterOf } from "../core/meter.ts";
import { HttpError } from "../http/errors.ts";
import type { Settings } from "./settings.ts";

/** The URL of a file in the room of `caller`. */
export type FileUrl = (caller: Caller, path: string) => string;

const signatureOf = (key: Uint8Array, grant: string, path: string): string =>
  createHmac("sha256", key).update(`${grant}.${path}`).digest("base64url");

/** `undefined` if the server gives no links. */
const linkKeyOf = async (agent: BelayAgent, { fileLinkMs }: Settings) =>
  fileLinkMs === undefined ? undefined : meterOf(agent)?.linkKey();

/**
 * Makes the URLs of an agent's files. With `server.fileLinkMs` they are links that need no token. Otherwise they are the
 * file route's, which needs the caller's.
 */
export async function fileUrlsOf(agent: BelayAgent, settings: Settings, baseUrl: string): Promise<FileUrl> {
  const key = await linkKeyOf(agent, settings);
  const agentUrl = `${baseUrl}/v1/agents/${encodeURIComponent(agent.name)}`;
  return (caller, path) => {
    const { userId, sessionId } = agent.workspace(caller).owner;
    // Brackets are escaped too, since the URL may stand in Markdown.
    const escaped = path.split("/").map(encodeURIComponent).join("/").replaceAll("(", "%28").replaceAll(")", "%29");
    if (!key) return `${agentUrl}/files/${escaped}${sessionId ? `?${new URLSearchParams({ sessionId })}` : ""}`;
    const until = Date.now() + settings.fileLinkMs!;
    const grant = Buffer.from(JSON.stringify({ userId, sessionId, until })).toString("base64url");
    return `${agentUrl}/downloads/${escaped}?token=${grant}.${signatureOf(key, grant, path)}`;
  };
}

export const badLinkError = (): HttpError =>
  new HttpError("not_found", "This link is wrong or has lapsed, or its file is gone. Ask for a new one.");

/** Whose room a link opens. Throws unless this agent made the token for this path, and it has not lapsed. */
export async function ownerOfLink(agent: BelayAgent, settings: Settings, path: string, token: string): Promise<Caller> {
  const key = await linkKeyOf(agent, settings);
  if (!key) throw badLinkError();
  const [grant = "", signature = ""] = token.split(".");
  const [sent, expected] = [Buffer.from(signature), Buffer.from(signatureOf(key, grant, path))];
  if (sent.length !== expected.length || !timingSafeEqual(sent, expected)) throw badLinkError();
  const { until, ...owner } = JSON.parse(Buffer.from(grant, "base64url").toString());
  if (Date.now() >= until) throw badLinkError();
  return owner;
}
