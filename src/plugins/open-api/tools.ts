import { closestName, isHttpUrl, remoteAuth, type Tool, usableName, usesCredential } from "../../kit.ts";
import { type ApiServer, callOperation, effectOf } from "./call.ts";
import { defaultBaseUrl, loadDocument } from "./document.ts";
import { type ListedOperation, listOperations, readOperation } from "./operations.ts";
import { withLowerCaseNames } from "./request.ts";
import { type OpenApiServerSettings, withVariables } from "./settings.ts";

const CALL_TIMEOUT_MS = 300_000;

export interface ServerTools {
  tools: Tool[];
  /** Each gives a cause and its fix. */
  warnings: string[];
}

/** An id that needs no change keeps its name. Any other that clashes gets a number. */
function nameOperations(server: string, operations: ListedOperation[]): Map<string, ListedOperation> {
  const isExact = ({ id, fields }: ListedOperation) => usableName(id) === fields.operationId;
  const byName = new Map<string, ListedOperation>();
  for (const operation of [...operations.filter(isExact), ...operations.filter((each) => !isExact(each))]) {
    let name = usableName(`${server}__${operation.id}`);
    for (let nth = 2; byName.has(name); nth++) name = usableName(`${server}__${operation.id}_${nth}`);
    byName.set(name, operation);
  }
  return byName;
}

/** A document may be behind the API's own key. It is read for all users, so no user's credential is sent. */
function headersForDocument({ spec, baseURL }: OpenApiServerSettings, headers: Record<string, string>) {
  const address = spec instanceof URL ? spec.href : spec;
  if (!isHttpUrl(address) || !baseURL || new URL(address).origin !== new URL(baseURL).origin) return {};
  return Object.fromEntries(Object.entries(headers).filter(([, value]) => !usesCredential(value)));
}

function unknownIdWarnings(include: string[], ids: string[]): string[] {
  return include
    .filter((id) => !ids.includes(id))
    .map((id) => {
      const meant = closestName(id, ids);
      return `include names ${id}, which is no operation's id. ${meant ? `Did you mean ${meant}?` : "Remove it."}`;
    });
}

/** Reads a server's document, and makes a tool of each operation. Throws an error that gives the cause and the fix. */
export async function loadTools(
  name: string,
  settings: OpenApiServerSettings,
  closed: AbortSignal,
): Promise<ServerTools> {
  const { spec, headers: given = {}, oauth, include } = settings;
  const isFunction = typeof given === "function";
  const fixedHeaders = isFunction ? {} : withLowerCaseNames(withVariables(given));
  const document = await loadDocument(spec, headersForDocument(settings, fixedHeaders), closed);
  const baseURL = settings.baseURL ?? defaultBaseUrl(document);
  const auth = remoteAuth({ name, url: baseURL, headers: isFunction ? given : fixedHeaders, oauth });
  const server: ApiServer = { name, baseURL, auth, hasOAuth: Boolean(oauth) };

  const operations = listOperations(document);
  // All are named first, so that `include` changes no name.
  const kept = [...nameOperations(name, operations)].filter(([, { id }]) => include?.includes(id) ?? true);
  const tools = kept.map(([toolName, listed]): Tool => {
    const operation = readOperation(document, listed, isFunction ? "unknown" : Object.keys(fixedHeaders));
    return {
      name: toolName,
      description: operation.description,
      input: operation.input,
      strict: true,
      effect: effectOf(operation.method),
      deferred: true,
      timeoutMs: CALL_TIMEOUT_MS,
      run: (args, ctx) => callOperation(server, operation, args, ctx),
    };
  });

  const ids = operations.map(({ id }) => id);
  const warnings = unknownIdWarnings(include ?? [], ids);
  if (!operations.length) warnings.push("its spec has no operations. Check its paths.");
  const [unresolved] = document.unresolved;
  if (unresolved) {
    warnings.push(
      `its spec has $refs to nothing in the same document (${document.unresolved.size}, such as ${unresolved}), and what they describe is left out. Correct them, or bundle the files into one.`,
    );
  }
  return { tools, warnings };
}
