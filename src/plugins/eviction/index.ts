import {
  type Caller,
  type Check,
  type Content,
  check,
  clip,
  digest,
  errorMessage,
  head,
  headAndTail,
  type Message,
  type Plugin,
  type PluginHost,
  partsOf,
  REPEATED_RESULT_PREFIX,
  type ToolCall,
  type ToolContext,
  textOf,
} from "../../kit.ts";

export interface EvictionSettings {
  /** The longest result that the model gets whole. Default 30,000. */
  maxChars?: number;
}

export const evictionSettings: Check = check.object({ maxChars: check.integer(200) });

/** A repeated result is replaced by a pointer only from this length. A shorter one saves too little. */
const MIN_DEDUPE_CHARS = 1000;
/** Space kept for the line that says how to read on. */
const ADVICE_CHARS = 70;
const FOLDER = ".results";

const resultsFolder = ({ userId, sessionId }: Caller) => `${FOLDER}/${digest(JSON.stringify([userId, sessionId]), 12)}`;

/** The file is named by a hash of its content, so equal results get the same path and the same shortened text. */
function resultPath(text: string, { userId, sessionId, parent }: ToolContext): string {
  return `${resultsFolder({ userId, sessionId: parent?.rootSessionId ?? sessionId })}/${digest(text)}.txt`;
}

const readsSavedResult = ({ name, args }: ToolCall) => name === "read_file" && String(args.path).includes(`${FOLDER}/`);

function withText(content: Content, text: string): Content {
  const images = partsOf(content).filter((part) => part.type === "image");
  return images.length ? [{ type: "text", text }, ...images] : text;
}

function findResultWithText(text: string, messages: readonly Message[]): Message | undefined {
  return messages.findLast((message) => message.role === "tool" && textOf(message.content) === text);
}

/** `read_file` starts each line with its number and a tab. */
function lineNumberOf(text: string): number | undefined {
  const number = Number.parseInt(text, 10);
  return number >= 0 && text.startsWith(`${number}\t`) ? number : undefined;
}

/**
 * Cuts a page of a saved result to `maxChars`, and says where to read on. Evicting the page would only give the model
 * another path to read, without end.
 */
function cutPage(page: string, { column }: ToolCall["args"], maxChars: number): string {
  const shown = head(page, maxChars - ADVICE_CHARS);
  const lastBreak = shown.lastIndexOf("\n");
  const line = lineNumberOf(page.slice(lastBreak + 1));
  if (line === undefined) return `${shown}\n[Cut here. Read on with a later offset and a smaller limit.]`;
  if (lastBreak >= 0) return `${shown.slice(0, lastBreak)}\n[More follows: read on with offset=${line}]`;
  const firstColumn = Math.max(1, Number(column) || 1);
  const next = firstColumn + shown.length - `${line}\t`.length;
  return `${shown}\n[The line goes on: read on with offset=${line} column=${next}]`;
}

/**
 * Keeps long tool results out of the context: they are saved in the caller's room, and none is sent twice.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), eviction({ maxChars: 10_000 })];
 */
export function eviction(settings: EvictionSettings = {}): Plugin {
  check.settings("eviction", settings, evictionSettings);
  const { maxChars = 30_000 } = settings;
  let host: PluginHost | undefined;

  /**
   * The first call with each result, for each step. Parallel calls need this, because their results are not in the
   * context yet. The key is the assistant message that made the calls.
   */
  const callsByStep = new WeakMap<Message, Map<string, ToolCall>>();

  /** Another call of this step that has had the same result. */
  function parallelCallWithResult(text: string, call: ToolCall, { messages }: ToolContext): ToolCall | undefined {
    const step = messages.findLast(({ role }) => role === "assistant");
    if (step?.role !== "assistant" || (step.toolCalls?.length ?? 0) < 2) return undefined;
    const results = callsByStep.get(step) ?? new Map<string, ToolCall>();
    const key = digest(text);
    const first = results.get(key) ?? call;
    callsByStep.set(step, results.set(key, first));
    return first.id === call.id ? undefined : first;
  }

  async function save(path: string, text: string, ctx: ToolContext): Promise<boolean> {
    try {
      await ctx.workspace.write(path, text);
      return true;
    } catch (error) {
      host?.logger.warn({ path }, `A long tool result could not be saved in the workspace: ${errorMessage(error)}`);
      return false;
    }
  }

  async function shorten(text: string, call: ToolCall, ctx: ToolContext): Promise<string> {
    const isTooLong = text.length > maxChars;
    if (readsSavedResult(call)) return isTooLong ? cutPage(text, call.args, maxChars) : text;
    const original =
      parallelCallWithResult(text, call, ctx) ?? (isTooLong ? undefined : findResultWithText(text, ctx.messages));
    if (!isTooLong && !original) return text;

    const path = resultPath(text, ctx);
    const cut = (where: string) => headAndTail(text, maxChars, `\n[… ${text.length} characters in all; ${where} …]\n`);
    if (!(await save(path, text, ctx))) return cut("the middle could not be saved");
    const shown = cut(`read_file ${path} has them`);
    if (isTooLong && shown.length < MIN_DEDUPE_CHARS) return shown;
    const earlier = original ?? findResultWithText(shown, ctx.messages);
    if (!earlier) return shown;
    // With the path, the pointer still works after compaction has dropped the earlier result.
    const start = JSON.stringify(clip(text, 60));
    return `${REPEATED_RESULT_PREFIX} of ${earlier.name} that starts ${start}. If that is no longer above, read_file ${path} has it.]`;
  }

  return {
    name: "eviction",
    start(started) {
      host = started;
    },
    middleware: [
      {
        async onActing(call, ctx, next) {
          const result = await next(call);
          // No model reads the result of a workflow's call.
          if (ctx.workflowCallId) return result;
          const text = textOf(result.content);
          if (text.length < MIN_DEDUPE_CHARS && text.length <= maxChars) return result;
          const shown = await shorten(text, call, ctx);
          if (shown === text) return result;
          const content = withText(result.content, shown);
          return { ...result, content, shortened: content };
        },
      },
    ],
    eraseSession: (caller) => host?.workspace(caller).remove(resultsFolder(caller)),
  };
}
