import { replaceAttachments } from "../../core/attachments.ts";
import type { AgentEvent, InputOrigin, StepEvent } from "../../core/event.ts";
import { type Content, type Message, type ToolCall, textOf } from "../../core/message.ts";
import { stepText } from "../step-text.ts";
import { count, usageText } from "../tables.ts";
import { oneLine, stripControls } from "../terminal-text.ts";
import { STOP_EXPLANATIONS, sourcesText } from "../turn.ts";
import { renderMarkdown, settledLength } from "./markdown.ts";
import type { ChatPlugins } from "./plugins.ts";
import { hangingIndent, hardWrap, type Style, truncate, wrap } from "./style.ts";
import { callText, type FinishedCall, resultView } from "./tool-result.ts";

/** Turns a session's events into lines. A settled line is final; the others are drawn again as they change. */
export interface Feed {
  add(event: AgentEvent): void;
  /** Shows earlier messages as they looked when they were new. */
  recap(messages: Message[]): void;
  showInput(messages: Message[]): void;
  say(...lines: string[]): void;
  /** Shows all of the latest result that was cut and has not been shown whole. Returns whether there was one. */
  expand(): boolean;
  /** The lines settled since the last call. */
  take(): string[];
  /** The text that is still being written, as much of it as `rows` could show. */
  draft(rows: number): string[];
  /** What is going on, a line for each running tool and for the latest open steps. */
  activities(): string[];
}

type FileEvent = Extract<AgentEvent, { type: "file" }>;

type ResultEvent = Extract<AgentEvent, { type: "tool_result_end" }>;

const MAX_STEP_ROWS = 5;
const MAX_CUT_RESULTS = 20;

const indented = (lines: string[]) => lines.map((line) => `  ${line}`);

function resultOf({ name, content, isError }: { name: string; content: Content; isError?: boolean }) {
  return { name, result: textOf(content), isError };
}

export function createFeed(
  style: Style,
  width: () => number,
  describeFile = ({ path }: FileEvent) => `File: ${path}`,
  detailsOf: ChatPlugins["detailsOf"] = () => undefined,
): Feed {
  let lines: string[] = [];
  let text = "";
  let thought = "";
  let compact = false;
  const calls = new Map<string, { label: string; args: ToolCall["args"]; running?: boolean; progress?: string }>();
  const cutResults: { heading: string; all(): string[] }[] = [];
  /** The last result was the failure of a `!command`, which fails its turn with the same words. */
  let typedCommandFailed = false;
  const openSteps = new Map<string, AgentEvent & StepEvent>();

  const add = (added: string[]) => {
    lines = lines.concat(added);
    compact &&= !added.length;
  };
  const remark = (words: string, paint = style.dim) => add(["", ...wrap(paint(stripControls(words)), width())]);

  function settle(length: number) {
    add(renderMarkdown(text.slice(0, length), width(), style));
    text = text.slice(length);
  }

  function showInput(messages: Message[] = [], origin?: InputOrigin) {
    if (origin?.kind === "background") return remark("A result has come from the background.");
    if (origin) return remark(`Mail has come from ${origin.from ?? "another session"}.`);
    for (const message of messages) {
      if (message.role !== "user" || message.reference) continue;
      const said = textOf(replaceAttachments(message.content, ({ name }) => `[${name}]`));
      const rows = stripControls(said).split("\n");
      const shown = rows.length > 12 ? [...rows.slice(0, 10), `… ${count(rows.length - 10)} more lines`] : rows;
      const folded = shown.flatMap((row) => hardWrap(row, width() - 2)).map(style.bold);
      add(["", ...hangingIndent(style.cyan("› "), folded)]);
    }
  }

  function showCall(label: string, call: FinishedCall) {
    const heading = truncate(`${call.isError ? style.red("✗") : style.green("✓")} ${label}`, width());
    const { shown, all } = resultView(call, width() - 2, style);
    if (all) cutResults.push({ heading, all });
    if (cutResults.length > MAX_CUT_RESULTS) cutResults.shift();
    const isShort = shown.length < 2;
    add([...(compact && isShort ? [] : [""]), heading, ...indented(shown)]);
    compact = isShort;
  }

  function showResult(id: string, result: Omit<FinishedCall, "args">) {
    const { args = {} } = calls.get(id) ?? {};
    calls.delete(id);
    typedCommandFailed = Boolean(result.isTyped && result.isError);
    showCall(callText({ name: result.name, args }, style), { ...result, args });
  }

  function showChildEdit(child: string, event: ResultEvent) {
    const { changes } = detailsOf(event.sessionId, event.id) ?? {};
    if (!changes?.length) return;
    const call = { ...resultOf(event), args: { path: changes.map(({ path }) => path).join(", ") }, changes };
    showCall(`${style.dim(`${oneLine(child, 40)} ›`)} ${callText(call, style)}`, call);
  }

  function showStep(step: AgentEvent & StepEvent) {
    if (step.status === "started") return void openSteps.set(step.id, step);
    openSteps.delete(step.id);
    if (step.dropped) return;
    const mark = step.status === "failed" ? style.red("✗") : style.green("✓");
    add([...(compact ? [] : [""]), truncate(`  ${mark} ${style.dim(stepText(step))}`, width())]);
    compact = true;
  }

  function follow(event: AgentEvent) {
    switch (event.type) {
      case "agent_start":
        // A suspended turn's steps stay open, also when the chat moves to another session.
        for (const step of openSteps.values()) if (step.turnId !== event.turnId) openSteps.delete(step.id);
        return showInput(event.input, event.origin);
      case "input_added":
        return showInput(event.input, event.origin);
      case "thinking_delta":
        thought = (thought + event.delta).slice(-400);
        return;
      case "text_delta":
        text += event.delta.replaceAll("\r", "");
        thought = "";
        return;
      case "text_end":
      case "model_call_end":
        thought = "";
        return settle(text.length);
      case "model_retry":
        text = thought = "";
        return remark(`Trying again: ${event.reason}`, style.yellow);
      case "tool_call_end":
        return void calls.set(event.id, { label: callText(event, style), args: event.args });
      case "tool_result_start":
        return void calls.set(event.id, {
          label: calls.get(event.id)?.label ?? callText({ name: event.name, args: {} }, style),
          args: calls.get(event.id)?.args ?? {},
          running: true,
        });
      case "tool_result_delta":
        return report(
          event.id,
          event.delta
            .trim()
            .split(/[\r\n]/)
            .at(-1),
        );
      case "step":
        return showStep(event);
      case "subagent":
        if (event.event.type === "tool_result_end") return showChildEdit(event.label, event.event);
        if (event.event.type !== "tool_call_end") return;
        return report(event.toolCallId, `${event.label} › ${event.event.name}`);
      case "tool_result_end":
        return showResult(event.id, { ...resultOf(event), ...detailsOf(event.sessionId, event.id) });
      case "file":
        return remark(describeFile(event), style.bold);
      case "compaction":
        return remark(`Compacted the context from ${count(event.tokensBefore)} to ${count(event.tokensAfter)} tokens.`);
      case "agent_result": {
        if (event.reply.status !== "completed") return;
        const sources = sourcesText(event.reply);
        if (sources) remark(sources);
        const why = STOP_EXPLANATIONS[event.reply.stopReason];
        if (why) remark(why, style.yellow);
        if (event.reply.usage.inputTokens) remark(usageText(event.reply.usage));
        return;
      }
      case "agent_end":
        settle(text.length);
        thought = "";
        for (const call of calls.values()) call.running = false;
        if (event.status === "interrupted") remark("Interrupted.", style.yellow);
        if (event.error && !typedCommandFailed) remark(event.error.message, style.red);
        typedCommandFailed = false;
    }
  }

  function report(id: string | undefined, progress: string | undefined) {
    const call = calls.get(id ?? "");
    if (call && progress) call.progress = oneLine(progress, 200);
  }

  return {
    add: follow,
    showInput,
    say: (...said) => add(said),
    expand() {
      const cut = cutResults.pop();
      if (cut) add(["", cut.heading, ...indented(cut.all())]);
      return cut !== undefined;
    },
    recap(messages) {
      for (const message of messages) {
        if (message.role === "user") showInput([message]);
        else if (message.role === "tool") {
          showResult(message.toolCallId, resultOf(message));
        } else {
          add(renderMarkdown(message.content, width(), style));
          for (const call of message.toolCalls ?? []) {
            calls.set(call.id, { label: callText(call, style), args: call.args });
          }
        }
      }
    },
    take() {
      if (text) settle(settledLength(text));
      return lines.splice(0);
    },
    draft: (rows) => (text ? renderMarkdown(text, width(), style).slice(-rows) : []),
    activities() {
      const running = [...calls.values()].filter((call) => call.running);
      const rows = [
        ...running.map(({ label, progress }) => `${label}${progress ? style.dim(` · ${progress}`) : ""}`),
        ...[...openSteps.values()].slice(-MAX_STEP_ROWS).map((step) => style.dim(stepText(step))),
      ];
      if (rows.length) return rows;
      if (thought) return [style.dim(`Thinking: ${oneLine(thought.trim().split("\n").at(-1)!, 400)}`)];
      return [style.dim(text ? "Writing" : "Working")];
    },
  };
}
