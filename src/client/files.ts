import type { FileEntry } from "../core/api.ts";
import { ApiError } from "./api-error.ts";
import { segment, type Transport } from "./transport.ts";

export interface FilePlace {
  /** Whose room, for an agent with a room per session. */
  sessionId?: string;
  /** The room alone, without the shared definition beneath it. */
  layer?: "own";
}

/** The caller's room. */
export interface RemoteFiles {
  /**
   * What a folder holds; by default, the top folder.
   *
   * @example
   * const entries = await files.list("out", { recursive: true });
   */
  list(path?: string, options?: { recursive?: boolean }): Promise<FileEntry[]>;
  /**
   * Text, whatever encoding it was saved in.
   *
   * @example
   * const { text, etag } = await files.read("MEMORY.md");
   */
  read(path: string): Promise<{ text: string; etag: string }>;
  /**
   * A file's bytes, and its media type.
   *
   * @example
   * const { bytes, type } = await files.readBytes("out/chart.png");
   */
  readBytes(path: string): Promise<{ bytes: Uint8Array<ArrayBuffer>; type: string; etag: string }>;
  /**
   * A URL that needs no token, and lapses after the server's `fileLinkMs`.
   *
   * @example
   * const { url } = await files.link("out/chart.png");
   */
  link(path: string): Promise<{ url: string }>;
  /**
   * Rejects with `conflict` unless the file still has the tag `ifMatch`; `null` means that it must not exist.
   * It gives the new tag, or none if someone else has written since.
   *
   * @example
   * await files.write("MEMORY.md", text, { ifMatch: etag });
   */
  write(
    path: string,
    data: string | Uint8Array<ArrayBuffer> | Blob,
    options?: { ifMatch?: string | null },
  ): Promise<{ etag: string | undefined }>;
  /**
   * With `ifMatch`, it rejects with `conflict` if the file has changed.
   *
   * @example
   * await files.remove("out/chart.png");
   */
  remove(path: string, options?: { ifMatch?: string }): Promise<void>;
}

function conditions(ifMatch: string | null | undefined): Record<string, string> {
  if (ifMatch === undefined) return {};
  return ifMatch === null ? { "if-none-match": "*" } : { "if-match": ifMatch };
}

export function remoteFiles(transport: Transport, agentPath: string, place: FilePlace): RemoteFiles {
  const urlOf = (path: string) => `${agentPath}/files/${path.split("/").filter(Boolean).map(segment).join("/")}`;
  const query = { ...place };

  /** Only a folder's list is sent as JSON. */
  async function expectKind(kind: "file" | "folder", path: string, response: Response) {
    const type = response.headers.get("content-type") ?? "";
    const found = type.startsWith("application/json") ? "folder" : "file";
    if (found === kind) return { type, etag: response.headers.get("etag")! };
    await response.body?.cancel();
    throw new ApiError("invalid_input", `${path} is not a ${kind}.`);
  }

  return {
    list: async (path = "", { recursive } = {}) =>
      transport.send(urlOf(path), { query: { ...query, recursive } }, async (response) => {
        await expectKind("folder", path, response);
        return ((await response.json()) as { files: FileEntry[] }).files;
      }),
    read: async (path) =>
      transport.send(urlOf(path), { query: { ...query, text: true } }, async (response) => {
        const { etag } = await expectKind("file", path, response);
        return { text: await response.text(), etag };
      }),
    readBytes: async (path) =>
      transport.send(urlOf(path), { query }, async (response) => ({
        ...(await expectKind("file", path, response)),
        bytes: new Uint8Array(await response.arrayBuffer()),
      })),
    link: async (path) => transport.json(urlOf(path), { query: { ...query, link: true } }),
    write: async (path, bytes, { ifMatch } = {}) =>
      transport.send(urlOf(path), { method: "PUT", query, bytes, headers: conditions(ifMatch) }, async (response) => {
        await response.arrayBuffer();
        return { etag: response.headers.get("etag") ?? undefined };
      }),
    async remove(path, { ifMatch } = {}) {
      await transport.json(urlOf(path), { method: "DELETE", query, headers: conditions(ifMatch) });
    },
  };
}
