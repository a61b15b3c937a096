import type { BusEvent } from "../core/event.ts";
import type { Logger } from "../core/logger.ts";
import { textOf } from "../core/message.ts";
import { clip } from "../lib/text.ts";
import type { TimedListener } from "./timings.ts";

const MAX_TEXT_LENGTH = 2000;

export type LogLevel = keyof Logger | "silent";

/** JSON lines on standard error, written at once so that a crash loses none. */
export async function createLogger(options: { level: LogLevel; redact?(line: string): string }): Promise<Logger> {
  const { level, redact = (line) => line } = options;
  const { default: pino } = await import("pino");
  const formatters = { level: (label: string) => ({ level: label }) };
  const destination = { write: (line: string) => void process.stderr.write(redact(line)) };
  const logger: Logger = pino({ level, formatters, timestamp: pino.stdTimeFunctions.isoTime }, destination);
  return logger;
}

type Line = [level: keyof Logger, message: string, fields: Record<string, unknown>];

/** The log line for an event. `textIfEnabled` returns the text only when `logText` is set. */
function lineOf(event: BusEvent, textIfEnabled: (text: () => string) => string | undefined): Line | undefined {
  switch (event.type) {
    case "agent_start": {
      const text = textIfEnabled(() => (event.input ?? []).map(({ content }) => textOf(content)).join("\n"));
      return ["info", "turn started", { text }];
    }
    case "agent_result": {
      const { usage, stopReason, text } = event.reply;
      return ["info", "turn answered", { stopReason, ...usage, text: textIfEnabled(() => text) }];
    }
    case "agent_end":
      return event.error
        ? ["error", "turn failed", { status: event.status, code: event.error.code, error: event.error.message }]
        : ["info", "turn ended", { status: event.status }];
    case "model_call_end":
      return ["debug", "model called", { model: event.model, finishReason: event.finishReason, ...event.usage }];
    case "model_retry":
      return ["warn", "model call retried", { attempt: event.attempt, reason: event.reason }];
    case "tool_result_end":
      return [
        "debug",
        "tool ran",
        { tool: event.name, isError: event.isError, text: textIfEnabled(() => textOf(event.content)) },
      ];
    case "input_required":
      return ["info", "turn waits for an answer", { kind: event.request.kind, tool: event.request.tool }];
    case "compaction":
      return ["info", "context compacted", { tokensBefore: event.tokensBefore, tokensAfter: event.tokensAfter }];
    default:
      return undefined;
  }
}

/** Logs an agent's turns, without message text unless `text` is set. */
export function turnLogger(agent: string, logger: Logger, options: { text?: boolean } = {}): TimedListener {
  const textIfEnabled = (text: () => string) => (options.text ? clip(text(), MAX_TEXT_LENGTH) : undefined);
  return {
    event(event, ms) {
      const line = lineOf(event, textIfEnabled);
      if (!line) return;
      const [level, message, fields] = line;
      const { userId, sessionId, turnId } = event;
      logger[level]({ agent, userId, sessionId, turnId, ...fields, ms: ms && Math.round(ms) }, message);
    },
  };
}
