import { type Content, textOf } from "../../../src/core/message.ts";
import type { ToolItem, Turn } from "../session/view.ts";
import { Code } from "../ui/code.tsx";
import { asJson } from "../ui/format.ts";
import { t } from "../ui/language.ts";
import { Collapsible } from "../ui/parts.tsx";
import { Pictures } from "../ui/pictures.tsx";
import { Arguments, summarizeArguments } from "./arguments.tsx";
import { type Status, StatusMark } from "./status-mark.tsx";
import { WorkflowSteps } from "./workflow-steps.tsx";

/** JSON is indented only if that changes nothing else: parsing would round an id of twenty digits. */
function indented(text: string): string | undefined {
  try {
    const value = /^[[{]/.test(text) && JSON.parse(text);
    return value && JSON.stringify(value) === text ? asJson(value) : undefined;
  } catch {
    return undefined;
  }
}

function Result({ content }: { content: Content }) {
  const text = textOf(content);
  const json = indented(text);
  return text ? <Code text={json ?? text} language={json && "json"} wrap /> : null;
}

const FAILURES = { denied: "denied", stopped: "interrupted", uncertain: "mayHaveHappened" } as const;

function statusOf({ isError, failure }: NonNullable<ToolItem["result"]>): Status {
  if (failure) return FAILURES[failure.kind];
  return isError ? "failed" : "completed";
}

/** What a person said of the call: the answer to its question, or the reason for a denial. */
function saidOf({ name, result }: ToolItem): string | undefined {
  if (!result || result.isError) return result?.failure?.reason;
  return name === "ask_user" ? textOf(result.content) : undefined;
}

export function ToolCard({ tool, turnStatus }: { tool: ToolItem; turnStatus: Turn["status"] }) {
  const { name, args, draft, progress, result } = tool;
  const unfinished = turnStatus === "running" || turnStatus === "suspended" ? turnStatus : "interrupted";
  const status = result ? statusOf(result) : unfinished;
  const verdict = (status === "denied" || status === "mayHaveHappened") && t(status);
  const gist = [verdict, saidOf(tool), summarizeArguments(args)].filter(Boolean).join(" · ");
  const latest =
    !result &&
    progress
      .trimEnd()
      .split(/[\r\n]/)
      .at(-1);

  return (
    <>
      <Collapsible
        class="tool"
        open={name === "edit_file" && status === "completed"}
        summary={
          <>
            <StatusMark status={status} />
            <code>{name || t("workflow")}</code>
            <span class="gist">{latest || gist}</span>
          </>
        }
      >
        {args ? <Arguments tool={name} args={args} /> : draft && <Code text={draft} wrap />}
        {progress && !result && (
          <>
            <p class="caption">{t("progress")}</p>
            <Code text={progress} wrap />
          </>
        )}
        {result && (
          <>
            <p class="caption">{t(status === "failed" ? "error" : "result")}</p>
            <Result content={result.content} />
          </>
        )}
      </Collapsible>
      <WorkflowSteps tool={tool} callStatus={status} />
      {result && <Pictures content={result.content} />}
    </>
  );
}
