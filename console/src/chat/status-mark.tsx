import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";

const MARKS = {
  running: "spinner",
  waiting: "circle",
  suspended: "pause",
  completed: "check",
  interrupted: "stop",
  denied: "close",
  mayHaveHappened: "alert",
  failed: "alert",
} as const;

export type Status = keyof typeof MARKS;

export function StatusMark({ status }: { status: Status }) {
  return (
    <span class={`mark ${status}`} role="img" aria-label={t(status === "waiting" ? "stepWaiting" : status)}>
      <Icon name={MARKS[status]} />
    </span>
  );
}
