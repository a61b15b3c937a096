import { isUtf8 } from "node:buffer";
import { z } from "zod";
import type { FileEntry } from "../../core/api.ts";
import { hasCode } from "../../core/errors.ts";
import type { FileInfo, Files } from "../../core/workspace.ts";
import { DEFINITION } from "../../core/workspace.ts";
import { readBytes } from "../../http/body.ts";
import { HttpError } from "../../http/errors.ts";
import { chunkSource } from "../../http/stream.ts";
import { digest } from "../../lib/digest.ts";
import { clip } from "../../lib/text.ts";
import { baseUrlOf } from "../base-url.ts";
import { fileUrlsOf } from "../file-links.ts";
import { notAllowedError } from "../identity/callers.ts";
import * as schemas from "../schemas.ts";
import { trackedBody } from "../streams.ts";
import { workspaceOf } from "../workspace-of.ts";
import { OK, type Route, type RouteContext, route } from "./route.ts";

const CHUNK_BYTES = 1024 * 1024;
const DEFINITION_PATHS = DEFINITION.map((name) => name.toLowerCase());
/** The only files served with their own media type, because these cannot hold a script. */
const IMAGES = new Map(
  Object.entries({ png: "image/png", jpg: "image/jpeg", jpeg: "image/jpeg", gif: "image/gif", webp: "image/webp" }),
);

/** What a user or a model wrote must never run as a page or a script of this origin. */
export const NO_SCRIPTS = { "content-security-policy": "sandbox; default-src 'none'" };

const locationQuery = {
  sessionId: schemas.id.optional().describe("Whose room, for an agent with a room per session."),
  layer: z.literal("own").optional().describe("The room alone, without the shared definition beneath it."),
};

function cleanPath(sent = ""): string {
  const path = sent.replace(/\/$/, "");
  const isInvalidName = (name: string) => /^\.{0,2}$|[\\\0]/.test(name) || Buffer.byteLength(name) > 255;
  if (path && (path.length > 1024 || path.split("/").some(isInvalidName))) {
    const rule = 'names of at most 255 bytes between single slashes, with no "..", "." or backslash';
    throw new HttpError("invalid_input", `The path "${clip(path, 80)}" must be ${rule}.`);
  }
  return path;
}

/** Checks that the caller may use the path, and returns it with the caller's files. */
async function locate({ agent, ids, params, query, request }: RouteContext<{ sessionId?: string; layer?: "own" }>) {
  const workspace = workspaceOf(agent, { userId: ids.userId, sessionId: query.sessionId });
  if (!workspace) throw new HttpError("not_found", `The agent "${agent.name}" has no workspace.`);
  const path = cleanPath(params.path);
  const writes = request.method === "PUT" || request.method === "DELETE";
  if (writes && !path) throw new HttpError("invalid_input", "The path must name a file.");
  // Some file systems ignore case, Unicode form, and trailing dots and spaces, so the check ignores them too.
  const top = path
    .split(/[/:]/)[0]!
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Cf}|[. ]+$/gu, "");
  if (ids.untrusted && top === "tools.json") {
    throw new HttpError("forbidden", "tools.json sets rights and may hold secrets, so only the operator can reach it.");
  }
  if (ids.untrusted && writes && !workspace.own && DEFINITION_PATHS.includes(top)) {
    throw new HttpError("forbidden", `${path} defines the agent for every user, so only the operator can change it.`);
  }
  if (ids.definitionLocked && writes && (DEFINITION_PATHS.includes(top) || (await workspace.locate?.(path))?.defines)) {
    throw notAllowedError("definition", `Changing ${path}, which defines the agent,`);
  }
  const files: Files = query.layer ? (workspace.own ?? workspace) : workspace;
  return { files, path, room: workspace.own ?? workspace };
}

const etagOf = ({ version }: FileInfo) => `"${digest(version, 24)}"`;

/** A proxy that compresses a response marks its tag as weak, and it still names the same version. */
function matches(header: string, file: FileInfo | undefined): boolean {
  const tags = header.split(",").map((tag) => tag.trim().replace(/^(?:W\/)?"?(.*?)"?$/, '"$1"'));
  return file !== undefined && (header === "*" || tags.includes(etagOf(file)));
}

const changedError = (path: string) =>
  new HttpError("conflict", `${path} is not as you last saw it. Read it again, and redo your change.`, { status: 412 });

/** The version that the file must have for a change to go ahead: `null` for no file, `undefined` for any version. */
async function expectedVersion({ headers }: Request, files: Files, path: string): Promise<string | null | undefined> {
  const file = await files.stat(path);
  if (file?.kind === "directory") throw new HttpError("conflict", `${path} is a folder.`);
  const [ifMatch, ifNoneMatch] = [headers.get("if-match"), headers.get("if-none-match")];
  if (ifMatch === null && ifNoneMatch === null) return undefined;
  if ((ifMatch !== null && !matches(ifMatch, file)) || (ifNoneMatch && matches(ifNoneMatch, file)))
    throw changedError(path);
  return file?.version ?? null;
}

const sizeOf = async (files: Files, path: string): Promise<number> => (await files.stat(path))?.size ?? 0;

export async function* chunksOf(files: Files, file: FileInfo): AsyncIterable<Uint8Array> {
  for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) {
    yield await files.readBytes(file.path, { offset, length: CHUNK_BYTES });
  }
}

async function linkTo(
  file: FileInfo | undefined,
  call: RouteContext<{ sessionId?: string }>,
): Promise<{ url: string }> {
  const { agent, ids, query, request, settings } = call;
  if (settings.fileLinkMs === undefined) {
    throw new HttpError("forbidden", "This server gives no links to files. Set server.fileLinkMs to turn them on.");
  }
  if (file?.kind !== "file") throw new HttpError("invalid_input", "A link is to one file, and this is a folder.");
  const urlOf = await fileUrlsOf(agent, settings, baseUrlOf(request, settings));
  return { url: urlOf({ userId: ids.userId, sessionId: query.sessionId }, file.path) };
}

const read = route({
  name: "getFile",
  summary: "A file of the caller's room, with its ETag; or a folder's list, as JSON. An empty path is the room.",
  method: "GET",
  path: "/files/{path}",
  query: z.object({
    ...locationQuery,
    text: schemas.toggle.optional().describe("As UTF-8, whatever encoding it was saved in."),
    recursive: schemas.toggle.optional().describe("List the folders below too."),
    link: schemas.toggle.optional().describe("Give a URL that needs no token, and lapses after server.fileLinkMs."),
  }),
  headers: { "If-None-Match": "Answers 304 if the file still has this ETag." },
  responses: { 200: ["application/octet-stream", z.union([schemas.listing, z.object({ url: z.string() })])] },
  async handle(call) {
    const { files, path } = await locate(call);
    const file = path ? await files.stat(path) : undefined;
    if (path && !file) throw new HttpError("not_found", `There is no file ${path}.`);
    if (call.query.link) return linkTo(file, call);
    if (file?.kind !== "file") {
      const found = await files.list(path || undefined, { recursive: call.query.recursive });
      return { files: found.map(({ version: _, ...entry }): FileEntry => entry) };
    }
    const headers = { etag: etagOf(file), ...NO_SCRIPTS };
    if (matches(call.request.headers.get("if-none-match") ?? "", file)) {
      return new Response(null, { status: 304, headers });
    }
    const send = (body: string | Uint8Array | ReadableStream, type: string) =>
      new Response(body, { headers: { ...headers, "content-type": type } });
    if (call.query.text) {
      if (file.size <= call.settings.maxBodyBytes) return send(await files.read(path), "text/plain; charset=utf-8");
      throw new HttpError("too_large", `${path} is too large to convert. Ask for it without text=true.`);
    }
    const binaryType = IMAGES.get(path.split(".").at(-1)!.toLowerCase()) ?? "application/octet-stream";
    if (file.size > CHUNK_BYTES)
      return send(trackedBody(chunkSource(chunksOf(files, file)), call.openRequest), binaryType);
    const bytes = await files.readBytes(path);
    return send(bytes, isUtf8(bytes) && !bytes.includes(0) ? "text/plain; charset=utf-8" : binaryType);
  },
});

const write = route({
  name: "putFile",
  summary: "Write a file in the caller's room. The body is its bytes.",
  method: "PUT",
  path: "/files/{path}",
  query: z.object(locationQuery),
  headers: {
    "If-Match": "Answers 412 unless the file has this ETag.",
    "If-None-Match": "`*` answers 412 if it exists.",
  },
  body: "bytes",
  responses: { 200: schemas.done },
  async handle(call) {
    const { agent, ids, request, settings, byteLimit } = call;
    const { files, path, room } = await locate(call);
    const bytes = await readBytes(request, settings.maxBodyBytes);
    const ifVersion = await expectedVersion(request, files, path);
    const growth = bytes.length - (await sizeOf(room, path));
    await byteLimit
      .changeFile(agent, ids.userId, growth, () => files.write(path, bytes, { ifVersion }))
      .catch((error) => {
        throw hasCode(error, "conflict") ? changedError(path) : error;
      });
    // Send no ETag if another write came after ours: with it, this caller could overwrite a change it never saw.
    const file = await files.stat(path);
    const ours = file?.size === bytes.length && Buffer.compare(await files.readBytes(path), bytes) === 0;
    return Response.json(OK, { headers: ours ? { etag: etagOf(file) } : {} });
  },
});

const remove = route({
  name: "deleteFile",
  summary: "Delete a file of the caller's room.",
  method: "DELETE",
  path: "/files/{path}",
  query: z.object(locationQuery),
  headers: { "If-Match": "Answers 412 unless the file has this ETag." },
  responses: { 200: schemas.done },
  async handle(call) {
    const { agent, ids, request, byteLimit } = call;
    const { files, path, room } = await locate(call);
    await expectedVersion(request, files, path);
    await byteLimit.changeFile(agent, ids.userId, -(await sizeOf(room, path)), () => files.remove(path));
    return OK;
  },
});

export const fileRoutes: Route[] = [read, write, remove];
