import mime from "mime";
import type { Reply, SharedFile, Source } from "../../core/event.ts";
import { HttpError } from "../../http/errors.ts";
import type { LinkedFile } from "../files.ts";
import type { TurnEvent } from "../turn-events.ts";
import { createToolParts } from "./tool-parts.ts";
import type { UiChunk, UiPart } from "./wire.ts";

type BlockKind = "text" | "reasoning";

export interface TranslatorOptions {
  /** The parts that the page already has of this message. The stream adds to them. */
  shown?: UiPart[];
  /** The events begin where `shown` ends. Otherwise they begin at the turn's start, and what is shown is left out. */
  isContinued?: boolean;
  linkFile(file: SharedFile): LinkedFile;
}

const FINISH_REASONS: Record<string, string> = { stop: "stop", length: "length", refusal: "content-filter" };

function sourceChunk({ path, page }: Source): UiChunk & { sourceId: string } {
  return {
    type: "source-document",
    sourceId: page === undefined ? path : `${path}#page=${page}`,
    mediaType: mime.getType(path) ?? "text/plain",
    title: path,
    filename: path.split("/").at(-1),
    providerMetadata: { belay: { path, page } },
  };
}

/** Turns one turn's events into the chunks of one assistant message. It throws if text would have to be sent twice. */
export function createTranslator({
  shown = [],
  isContinued,
  linkFile,
}: TranslatorOptions): (event: TurnEvent) => UiChunk[] {
  const replayed = isContinued ? [] : shown;
  const shownText = (kind: BlockKind) => replayed.map((part) => (part.type === kind ? part.text : "")).join("");
  const toSkip = { text: shownText("text"), reasoning: shownText("reasoning") };
  /** The files and data parts that a replay has yet to pass. */
  let extrasToSkip = replayed.filter(({ type }) => type === "file" || type.startsWith("data-")).length;
  const callsToSkip = new Set(replayed.map(({ toolCallId }) => toolCallId));
  const tools = createToolParts(shown, send, startStep);
  let out: UiChunk[] = [];
  let block: { kind: BlockKind; id: string } | undefined;
  let inStep = false;
  /** A step starts with its first content, so that a replay adds no empty ones. */
  let needsStep = true;
  let attemptHasText = false;

  function send(chunk: UiChunk): void {
    out.push(chunk);
  }

  function sendExtra(chunk: UiChunk): void {
    if (extrasToSkip > 0) extrasToSkip--;
    else send(chunk);
  }

  function endBlock(): void {
    if (block) send({ type: `${block.kind}-end`, id: block.id });
    block = undefined;
  }

  function endStep(): void {
    endBlock();
    if (inStep) send({ type: "finish-step" });
    inStep = false;
  }

  function startStep(): void {
    endStep();
    tools.endStep();
    send({ type: "start-step" });
    inStep = true;
    needsStep = false;
  }

  /** The part of a delta that the page does not have yet. */
  function unseen(kind: BlockKind, delta: string): string {
    const seen = toSkip[kind];
    toSkip[kind] = seen.startsWith(delta) ? seen.slice(delta.length) : "";
    if (seen.startsWith(delta)) return "";
    return delta.startsWith(seen) ? delta.slice(seen.length) : delta;
  }

  function addText(kind: BlockKind, id: string, given: string): void {
    const delta = unseen(kind, given);
    if (!delta) return;
    if (needsStep) startStep();
    if (block?.id !== id || block.kind !== kind) {
      endBlock();
      block = { kind, id };
      send({ type: `${kind}-start`, id });
    }
    if (kind === "text" && delta.trim()) attemptHasText = true;
    send({ type: `${kind}-delta`, id, delta });
  }

  function finish({ status, stopReason, usage, output, pending, sources = [] }: Reply<unknown>): void {
    endBlock();
    for (const source of sources.map(sourceChunk)) {
      if (!shown.some(({ sourceId }) => sourceId === source.sourceId)) send(source);
    }
    if (status === "suspended") tools.askAll(pending);
    tools.abandon("streaming", "The call was not completed, and did not run.");
    if (status === "interrupted") tools.abandon("open", "The turn was stopped before the call had a result.");
    endStep();
    const finishReason = status === "suspended" ? "tool-calls" : (FINISH_REASONS[stopReason ?? ""] ?? "other");
    send({ type: "finish", finishReason, messageMetadata: { status, stopReason, usage, output, pending } });
  }

  function read(event: TurnEvent): void {
    switch (event.type) {
      case "model_retry":
        if (attemptHasText) {
          const message =
            "The model broke off in mid-answer, and is being asked again. Resume the stream to get the answer.";
          throw new HttpError("model_error", message);
        }
        endBlock();
        tools.abandon("streaming", "The model broke off, and the call did not run.");
        break;
      case "model_call_start":
      case "model_call_end":
        attemptHasText = false;
        needsStep = true;
        break;
      case "text_delta":
      case "thinking_delta":
        addText(event.type === "text_delta" ? "text" : "reasoning", event.id, event.delta);
        break;
      case "text_end":
      case "thinking_end":
        if (block?.id === event.id) endBlock();
        break;
      case "tool_call_start":
      case "tool_call_delta":
      case "tool_call_end":
        if (callsToSkip.has(event.id) && tools.has(event.id)) break;
        // A call that the page has half of is completed in its own step.
        if (!callsToSkip.delete(event.id) && needsStep) startStep();
        needsStep = false;
        tools.read(event);
        break;
      case "tool_result_end":
      case "input_resolved":
        tools.read(event);
        break;
      case "tool_result_delta":
        send({ type: "data-tool_progress", data: { toolCallId: event.id, delta: event.delta }, transient: true });
        break;
      case "file": {
        const { name, path, size, mediaType } = event;
        const { url = path } = linkFile({ name, path, size, mediaType });
        sendExtra({ type: "file", url, mediaType, providerMetadata: { belay: { name, path, size } } });
        break;
      }
      case "custom":
        sendExtra({ type: `data-${event.name}`, data: event.value ?? null });
        break;
      case "handoff":
        sendExtra({ type: "data-handoff", data: { on: event.on, reason: event.reason } });
        break;
      case "reply":
        finish(event.reply);
        break;
      case "failure":
        endStep();
        send(errorChunk(event.error));
        break;
    }
  }

  return (event) => {
    out = [];
    read(event);
    return out;
  };
}

export const errorChunk = ({ message }: HttpError): UiChunk => ({ type: "error", errorText: message });
