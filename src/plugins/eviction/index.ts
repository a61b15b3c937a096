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

/** Below this a pointer saves too little to be worth the model's looking back. */
const LONG_CHARS = 1000;
const ADVICE_CHARS = 70;
const FOLDER = ".results";

const folderOf = ({ userId, sessionId }: Caller) => `${FOLDER}/${digest(JSON.stringify([userId, sessionId]), 12)}`;

/** Named by its content, so that the same result has the same path and the same short form. */
function pathOf(text: string, { userId, sessionId, parent }: ToolContext): string {
  return `${folderOf({ userId, sessionId: parent?.rootSessionId ?? sessionId })}/${digest(text)}.txt`;
}

const readsSavedResult = ({ name, args }: ToolCall) => name === "read_file" && String(args.path).includes(`${FOLDER}/`);

function withText(content: Content, text: string): Content {
  const images = partsOf(content).filter((part) => part.type === "image");
  return images.length ? [{ type: "text", text }, ...images] : text;
}

function resultShowing(text: string, messages: readonly Message[]): Message | undefined {
  return messages.findLast((message) => message.role === "tool" && textOf(message.content) === text);
}

/** A page of `read_file` within `maxChars`, and where to go on. Saving it again would send the model round in a circle. */
function cutPage(page: string, { column }: ToolCall["args"], maxChars: number): string {
  const shown = head(page, maxChars - ADVICE_CHARS);
  const lastBreak = shown.lastIndexOf("\n");
  const [label, line] = /^(\d+)\t/.exec(page.slice(lastBreak + 1)) ?? [];
  if (!label) return `${shown}\n[Cut here. Read on with a later offset and a smaller limit.]`;
  if (lastBreak >= 0) return `${shown.slice(0, lastBreak)}\n[More follows: read on with offset=${line}]`;
  const next = Math.max(1, Number(column) || 1) + shown.length - label.length;
  return `${shown}\n[The line goes on: read on with offset=${line} column=${next}]`;
}

/** Keeps long tool results out of the context: they are saved in the caller's room, and none is sent twice. */
export function eviction(settings: EvictionSettings = {}): Plugin {
  check.settings("eviction", settings, evictionSettings);
  const { maxChars = 30_000 } = settings;
  let host: PluginHost | undefined;

  /** Calls that run together do not find each other's results in the context. Keyed by the message that made them. */
  const steps = new WeakMap<Message, Map<string, ToolCall>>();

  /** Another call of this step that has had the same result. */
  function twinOf(text: string, call: ToolCall, { messages }: ToolContext): ToolCall | undefined {
    const step = messages.findLast(({ role }) => role === "assistant");
    if (step?.role !== "assistant" || (step.toolCalls?.length ?? 0) < 2) return undefined;
    const results = steps.get(step) ?? new Map<string, ToolCall>();
    const key = digest(text);
    const first = results.get(key) ?? call;
    steps.set(step, results.set(key, first));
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
    const isOver = text.length > maxChars;
    if (readsSavedResult(call)) return isOver ? cutPage(text, call.args, maxChars) : text;
    const original = twinOf(text, call, ctx) ?? (isOver ? undefined : resultShowing(text, ctx.messages));
    if (!isOver && !original) return text;

    const path = pathOf(text, ctx);
    const cut = (where: string) => headAndTail(text, maxChars, `\n[… ${text.length} characters in all; ${where} …]\n`);
    if (!(await save(path, text, ctx))) return cut("the middle could not be saved");
    const shown = cut(`read_file ${path} has them`);
    if (isOver && shown.length < LONG_CHARS) return shown;
    const earlier = original ?? resultShowing(shown, ctx.messages);
    if (!earlier) return shown;
    // The path keeps the pointer good after compaction has dropped what it points to.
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
          const text = textOf(result.content);
          if (text.length < LONG_CHARS && text.length <= maxChars) return result;
          const shown = await shorten(text, call, ctx);
          return shown === text ? result : { ...result, content: withText(result.content, shown) };
        },
      },
    ],
    eraseSession: (caller) => host?.workspace(caller).remove(folderOf(caller)),
  };
}
