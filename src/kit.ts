// All that a built-in plugin may import from the rest of Belay. `belay-harness/plugins` exports all of it, so each name
// here is a promise to users. A helper that only one plugin needs belongs in that plugin's folder.
// `docs/plugins.md` lists these by subject.

import { isTimeZone } from "./lib/calendar.ts";
import * as checks from "./lib/check.ts";
import { checkHeaders, checkOAuth } from "./lib/check-connections.ts";
import { flagField, namesField, readFrontMatter, textField } from "./lib/front-matter.ts";
import { checkModel } from "./models/resolve.ts";

export type {
  Agent,
  FileChange,
  RewindResult,
  ScheduledTurn,
  SearchHit,
  Session,
  SessionIds,
  SessionInfo,
  SessionQuery,
  Sessions,
} from "./core/agent.ts";
export { replaceAttachments } from "./core/attachments.ts";
export type { AuditStore } from "./core/audit.ts";
export type {
  Caller,
  Children,
  Context,
  Delegation,
  GenerateRequest,
  JobOrder,
  Lineage,
  Task,
  TaskOrder,
  ToolContext,
} from "./core/context.ts";
export { isTaskLive } from "./core/context.ts";
export { type Credentials, isSignInRequired, type OAuthSettings } from "./core/credentials.ts";
export type { ErrorCode, Problem } from "./core/errors.ts";
export { BelayError, hasCode, messageOf as errorMessage } from "./core/errors.ts";
export type { AgentEvent, BusEvent, Reply, SharedFile, Source } from "./core/event.ts";
export type { FileHistory, TurnRange } from "./core/file-history.ts";
export type {
  Index,
  IndexDocument,
  Indexes,
  IndexName,
  Passage,
  PassageHit,
  Searcher,
  SessionPassage,
} from "./core/indexes.ts";
export type { Awaitable, Json, JsonSchema } from "./core/json.ts";
export { canonicalJson, isRecord, toJson } from "./core/json.ts";
export type { Logger } from "./core/logger.ts";
export type { Attachment, Content, Input, Message, Part, ToolCall } from "./core/message.ts";
export { partsOf, textOf } from "./core/message.ts";
export { MidCallQuestion } from "./core/mid-call-question.ts";
export type { Model, ModelRequest, ModelSpec, ToolSpec } from "./core/model.ts";
export { ModelError } from "./core/model.ts";
export type { PassageStore } from "./core/passage-store.ts";
export type { Answer, InputRequest, PermissionMode, Subject } from "./core/permissions.ts";
export type {
  ChildRequest,
  ContextSource,
  Contribution,
  Job,
  Middleware,
  Plugin,
  PluginHost,
  ReasoningStep,
  ReplayHost,
  Step,
  Toolset,
  TurnOrder,
} from "./core/plugin.ts";
export type { Schema } from "./core/schema.ts";
export type { UsageStore } from "./core/spend.ts";
export type { State } from "./core/state.ts";
export { defineState } from "./core/state.ts";
export type {
  Commit,
  Delivery,
  Dispatch,
  FileScope,
  FileStore,
  InboxItem,
  Lease,
  PutOptions,
  Release,
  SearchIndex,
  SessionFilter,
  SessionKey,
  SessionRecord,
  SessionStateName,
  Signal,
  Store,
  StoredEntry,
  StoredFile,
  Summary,
} from "./core/store.ts";
export type { Effect, Tool, ToolResult } from "./core/tool.ts";
export { defineTool, REPEATED_RESULT_PREFIX } from "./core/tool.ts";
export type { Usage } from "./core/usage.ts";
export { defineWorkflow, type Flow } from "./core/workflow.ts";
export type {
  Environment,
  ExecOptions,
  ExecResult,
  FileInfo,
  Files,
  GrepMatch,
  GrepOptions,
  Location,
  SandboxScope,
  SearchOptions,
  SearchResult,
  Workspace,
  WriteOptions,
} from "./core/workspace.ts";
export { sessionTimeZone, today } from "./lib/calendar.ts";
export { callAgent, isAgent } from "./lib/call-agent.ts";
export { digest } from "./lib/digest.ts";
export {
  createDecoder,
  decodeAs,
  decodeText,
  detectEncoding,
  encodeText,
  isBinary,
} from "./lib/encoding.ts";
export { parseExactJson } from "./lib/exact-json.ts";
export { fillVariables } from "./lib/fill-variables.ts";
export { readUpTo, sendRequest } from "./lib/http-request.ts";
export { sniffImageType } from "./lib/image-type.ts";
export { toToolSchema } from "./lib/json-schema/usable.ts";
export { createKeyedQueue } from "./lib/keyed-queue.ts";
export { paginate } from "./lib/paging.ts";
export { isContextOverflow, messageToText, modelLimits, readInChunks } from "./lib/prompts.ts";
export { isDocument, MAX_DOCUMENT_BYTES, readDocument } from "./lib/read-document/index.ts";
export {
  type RemoteAccess,
  type RemoteAuth,
  type RemoteHeaders,
  remoteAuth,
  usesCredential,
} from "./lib/remote-auth.ts";
export { sameItems } from "./lib/same-items.ts";
export { childTasks } from "./lib/task-tools.ts";
export { clip, head, headAndTail, isBlank, tail } from "./lib/text.ts";
export { findFile, readTextFile } from "./lib/text-files.ts";
export { excerpt, queryTerms, rankByWords } from "./lib/text-search.ts";
export { cronTicks, parseTime } from "./lib/times.ts";
export { clipTokens, estimateTokens, headTokens, linesWithin, messageTokens, tailTokens } from "./lib/tokens.ts";
export { translateToolName } from "./lib/tool-aliases.ts";
export { usableName } from "./lib/tool-name.ts";
export { type ToolsFile, toolsFileReader } from "./lib/tools-file.ts";
export { traceContext } from "./lib/trace-context.ts";
export { createVersionCache } from "./lib/version-cache.ts";
export { matchesWildcards } from "./lib/wildcards.ts";

/**
 * Reads the front matter of a Markdown file that a person wrote.
 *
 * @example
 * const { fields, body } = await frontMatter.parse(source);
 * const description = frontMatter.text(fields.description);
 */
export const frontMatter = { parse: readFrontMatter, text: textField, flag: flagField, names: namesField };

export { linkedController, unlessAborted } from "./lib/abort.ts";
export { type Check, closestName, isHttpUrl, MAX_DELAY_MS } from "./lib/check.ts";
export { proxyAgentFor } from "./lib/proxy-agent.ts";

const model: checks.Check = (value, path) => checkModel(process.env)(value, path);

/**
 * Checks for a plugin's settings. They report every problem at once, each with its path.
 *
 * @example
 * const ratesSettings = check.object({ url: check.string, retries: check.integer(0, 5) }, { required: ["url"] });
 * check.settings("rates", settings, ratesSettings);
 */
export const check = {
  /** Throws one `invalid_config` error that lists every problem of the settings of the plugin `name`. */
  settings(name: string, settings: unknown, rule: checks.Check): void {
    checks.refuse("invalid_config", "The plugin cannot be created", rule(settings, [name]));
  },
  /** Fields are optional unless `required`. An unknown field is a problem unless the object is `open`. */
  object: checks.fields,
  array: checks.listOf,
  /** An object with any keys, whose values all pass one check. */
  record: checks.mapOf,
  string: checks.text,
  nonEmptyString: checks.filledText,
  /** A user's or a session's id: 1 to 256 characters. */
  id: checks.id,
  boolean: checks.flag,
  /** A whole number from `min` to `max`. */
  integer: checks.whole,
  oneOf: checks.oneOf,
  /** What the `model` option takes, except a function. */
  model,
  timeZone: checks.expecting("an IANA time zone such as Asia/Shanghai", isTimeZone),
  /** A remote server's `headers` and `oauth`, as `remoteAuth` takes them. */
  headers: checkHeaders,
  oauth: checkOAuth,
  any: checks.anything,
  /** Your own test, as in `check.custom("a URL", URL.canParse)`. */
  custom: checks.expecting,
  /** A problem's path as text, such as `servers[0].url`. */
  formatPath: checks.pathText,
};
