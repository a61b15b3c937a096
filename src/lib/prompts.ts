import { type Message, partsOf } from "../core/message.ts";
import { DEFAULT_CONTEXT_WINDOW, type Model, ModelError } from "../core/model.ts";
import { clipTokens, estimateTokens } from "./tokens.ts";

/**
 * A message as plain text with its role and tool calls, for use in a prompt.
 *
 * @example
 * const prompt = ctx.messages.map(messageToText).join("\n\n");
 */
export function messageToText(message: Message): string {
  const said = partsOf(message.content)
    .map((part) => (part.type === "text" ? part.text : "[image]"))
    .join("\n");
  if (message.role === "tool") return `[${message.isError ? "error from" : "result of"} ${message.name}] ${said}`;
  const calls = message.role === "assistant" ? (message.toolCalls ?? []) : [];
  const lines = [said, ...calls.map(({ name, args }) => `(calls ${name} ${JSON.stringify(args)})`)];
  return `[${message.role}${message.name ? ` ${message.name}` : ""}] ${lines.filter(Boolean).join("\n")}`;
}

/**
 * The smallest limits among `models`, which hold whichever of them answers. With no models, the default limits.
 *
 * @example
 * const { contextWindow } = modelLimits(host.resolveModel(model));
 */
export function modelLimits(models: readonly Model[]): { contextWindow: number; maxOutputTokens: number } {
  if (!models.length) return { contextWindow: DEFAULT_CONTEXT_WINDOW, maxOutputTokens: Infinity };
  return {
    contextWindow: Math.min(...models.map((model) => model.contextWindow ?? DEFAULT_CONTEXT_WINDOW)),
    maxOutputTokens: Math.min(...models.map((model) => model.maxOutputTokens ?? Infinity)),
  };
}

const SMALLEST_PIECE = 200;

/**
 * Calls `read` with the passages in order, as many at a time as fit in `maxTokens`. `done` counts the passages so far.
 * A passage that is too long loses its middle. If the model refuses a chunk as too long, chunks are halved.
 *
 * @example
 * await readInChunks(passages, 8000, async (prompt) => void notes.push(await ctx.generate({ system, prompt })));
 */
export async function readInChunks(
  passages: readonly string[],
  maxTokens: number,
  read: (piece: string, done: number) => Promise<void>,
): Promise<void> {
  let budget = Math.max(SMALLEST_PIECE, Math.floor(maxTokens));
  for (let done = 0; done < passages.length; ) {
    const piece: string[] = [];
    let size = 0;
    while (done + piece.length < passages.length) {
      const passage = clipTokens(passages[done + piece.length]!, budget);
      const tokens = estimateTokens(passage) + 1;
      if (piece.length && size + tokens > budget) break;
      piece.push(passage);
      size += tokens;
    }
    try {
      await read(piece.join("\n\n"), done + piece.length);
      done += piece.length;
    } catch (error) {
      budget = Math.floor(size / 2);
      if (!isContextOverflow(error) || budget < SMALLEST_PIECE) throw error;
    }
  }
}

/**
 * Whether `generate` failed because the prompt was too long for the model.
 *
 * @example
 * if (!isContextOverflow(error)) throw error;
 */
export function isContextOverflow(error: unknown): boolean {
  return error instanceof Error && error.cause instanceof ModelError && error.cause.kind === "overflow";
}
