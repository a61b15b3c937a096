import { type Agent, isBelayAgent } from "../core/agent.ts";
import { chunkSource } from "../http/stream.ts";
import { isSecretFile } from "../lib/secret-file.ts";
import { badLinkError, ownerOfLink } from "./file-links.ts";
import type { Handler } from "./middleware.ts";
import { chunksOf, NO_SCRIPTS } from "./routes/files.ts";
import { AGENT_PATH } from "./routes/index.ts";
import type { Settings } from "./settings.ts";
import { trackedBody } from "./streams.ts";

export const DOWNLOAD_PATH = `${AGENT_PATH}/downloads/{path}`;

/** Serves the file of a link, always as a download. The link's token is the only credential. */
export function downloadHandler(agents: Agent[], settings: Settings): Handler {
  return async ({ request, params: { agent: name, path = "" }, openRequest }) => {
    const agent = agents.filter(isBelayAgent).find((each) => each.name === name);
    if (!agent) throw badLinkError();
    const token = new URL(request.url).searchParams.get("token") ?? "";
    const files = agent.workspace(await ownerOfLink(agent, settings, path, token));
    const file = await files.stat(path);
    if (file?.kind !== "file") throw badLinkError();
    // A user can get a link for any path, by naming it as a message's attachment.
    if (isSecretFile(file.path, await files.locate?.(path))) throw badLinkError();
    // With no name in this header, a browser takes the last part of the URL, which is the file's name.
    const headers = { ...NO_SCRIPTS, "content-type": "application/octet-stream", "content-disposition": "attachment" };
    return new Response(trackedBody(chunkSource(chunksOf(files, file)), openRequest), { headers });
  };
}
