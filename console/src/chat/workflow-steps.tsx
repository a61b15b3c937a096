import type { StepEvent } from "../../../src/core/event.ts";
import type { ToolItem } from "../session/view.ts";
import { count, dateAndTime } from "../ui/format.ts";
import { t } from "../ui/language.ts";
import { type Status, StatusMark } from "./status-mark.tsx";

function subjectOf({ kind, name }: StepEvent): string {
  if (kind === "sleep") return t("stepSleep");
  if (kind === "signal") return t("stepSignal", name);
  if (kind === "question") return t("stepQuestion");
  return kind === "agent" && name === "agent" ? t("stepAgent") : name;
}

function statusOf({ status, dropped, kind }: StepEvent, callStatus: Status): Status {
  if (dropped) return "interrupted";
  if (status !== "started") return status;
  if (callStatus !== "running" && callStatus !== "suspended") return "interrupted";
  return kind === "sleep" || kind === "signal" ? "waiting" : callStatus;
}

export function WorkflowSteps({ tool, callStatus }: { tool: ToolItem; callStatus: Status }) {
  if (!tool.steps) return null;
  return (
    <ol class="workflow-steps" aria-label={t("workflowSteps")}>
      {tool.hiddenSteps && <li class="hint">{t("hiddenSteps", count(tool.hiddenSteps))}</li>}
      {tool.steps.map((step) => {
        const status = statusOf(step, callStatus);
        return (
          <li key={step.id} class={step.parentId ? "nested" : undefined}>
            <StatusMark status={status} />
            <span>{subjectOf(step)}</span>
            {status === "waiting" && step.until !== undefined && <small>{t("until", dateAndTime(step.until))}</small>}
          </li>
        );
      })}
    </ol>
  );
}
