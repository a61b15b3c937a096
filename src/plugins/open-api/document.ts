import { readFile, stat } from "node:fs/promises";
import { unescape as percentDecode } from "node:querystring";
import { decodeText, errorMessage, isHttpUrl, isRecord } from "../../kit.ts";
import { send } from "./http.ts";
import type { OpenApiServerSettings } from "./settings.ts";

const MAX_DOCUMENT_MB = 50;
const MAX_DOCUMENT_BYTES = MAX_DOCUMENT_MB * 1024 * 1024;
const DOWNLOAD_MS = 30_000;

export type Fields = Record<string, unknown>;

export interface ApiDocument {
  root: Fields;
  /** Where it was downloaded from. A relative server address starts there. */
  url?: URL;
  /** The `$ref`s met so far that point to nothing in the document. */
  unresolved: Set<string>;
}

/** A document is not validated, so a part of the wrong type counts as empty. */
export const fieldsOf = (value: unknown): Fields => (isRecord(value) ? value : {});
export const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function pointedAt(root: Fields, reference: string): unknown {
  if (!reference.startsWith("#/")) return undefined;
  let node: unknown = root;
  for (const step of reference.split("/").slice(1)) {
    const name = percentDecode(step).replaceAll("~1", "/").replaceAll("~0", "~");
    node = Object.hasOwn(Object(node), name) ? (node as Fields)[name] : undefined;
  }
  return node;
}

/** Follows `$ref`s inside the document. One that leads to another file or address, or nowhere, gives `undefined`. */
export function resolve(document: ApiDocument, start: unknown): unknown {
  const seen = new Set<string>();
  let node = start;
  while (isRecord(node) && typeof node.$ref === "string") {
    const reference = node.$ref;
    node = seen.has(reference) ? undefined : pointedAt(document.root, reference);
    seen.add(reference);
    if (node === undefined) document.unresolved.add(reference);
  }
  return node;
}

async function readSource(source: string | URL, headers: Record<string, string>, closed: AbortSignal) {
  const tooLarge = new Error(`it has more than ${MAX_DOCUMENT_MB} MB`);
  if (!isHttpUrl(String(source))) {
    if ((await stat(source)).size > MAX_DOCUMENT_BYTES) throw tooLarge;
    return { bytes: await readFile(source), url: undefined };
  }
  const timeout = AbortSignal.timeout(DOWNLOAD_MS);
  const options = { signal: AbortSignal.any([closed, timeout]), maxBytes: MAX_DOCUMENT_BYTES, mayLeaveOrigin: true };
  const response = await send({ method: "GET", url: new URL(source), headers }, options).catch((error) => {
    throw timeout.aborted ? new Error(`no answer in ${DOWNLOAD_MS / 1000} s`) : error;
  });
  if (response.status >= 300) throw new Error(`HTTP ${response.status}`);
  if (response.isCut) throw tooLarge;
  return response;
}

async function parse(text: string): Promise<unknown> {
  if (/^\s*</.test(text)) throw new Error("its spec is a web page. Give the JSON or YAML document that the page shows");
  try {
    // YAML's parser reads JSON too, but takes seconds for a large document.
    if (/^\s*\{/.test(text)) return JSON.parse(text);
    return (await import("yaml")).parse(text, { merge: true, logLevel: "error", maxAliasCount: 10_000 });
  } catch (error) {
    const [reason] = errorMessage(error).split(/:?\n/);
    throw new Error(`its spec does not parse (${reason}). Correct the document`);
  }
}

function checkVersion(root: Fields): Fields {
  if (root.swagger !== undefined) throw new Error("its spec is Swagger 2.0. Convert it to OpenAPI 3");
  if (/^3(\.|$)/.test(String(root.openapi))) return root;
  throw new Error('its spec is not an OpenAPI 3 document. Give one with a field such as "openapi": "3.1.0"');
}

/** Throws an error that gives the cause and the fix. */
export async function loadDocument(
  spec: OpenApiServerSettings["spec"],
  headers: Record<string, string>,
  closed: AbortSignal,
): Promise<ApiDocument> {
  const unresolved = new Set<string>();
  if (typeof spec !== "string" && !(spec instanceof URL)) return { root: checkVersion(fieldsOf(spec)), unresolved };
  const { bytes, url } = await readSource(spec, headers, closed).catch((error) => {
    throw new Error(`its spec could not be read (${errorMessage(error)}). Check that the file or address is there`);
  });
  const { text } = await decodeText(bytes);
  return { root: checkVersion(fieldsOf(await parse(text))), url, unresolved };
}

/** The document's first server, with its variables at their defaults. */
export function defaultBaseUrl({ root, url }: ApiDocument): string {
  const server = fieldsOf(itemsOf(root.servers)[0]);
  const address = String(server.url ?? "/").replace(/\{([^}]+)\}/g, (placeholder, name) =>
    String(fieldsOf(fieldsOf(server.variables)[name]).default ?? placeholder),
  );
  const absolute = URL.canParse(address, url?.href) && new URL(address, url).href;
  if (isHttpUrl(absolute) && !address.includes("{")) return absolute;
  throw new Error("its spec names no full http(s) address as its first server. Set baseURL");
}
