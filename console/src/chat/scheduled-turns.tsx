import type { RemoteSession } from "../../../src/client/index.ts";
import { type Input, textOf } from "../../../src/core/message.ts";
import { dateAndTime } from "../ui/format.ts";
import { useAction, useLoad, useTick } from "../ui/hooks.ts";
import { t } from "../ui/language.ts";
import { ErrorMessage } from "../ui/parts.tsx";

/** A turn that another client schedules sends no event, so the list is also read again at this interval. */
const REFRESH_MS = 15_000;

function inputText(input: Input): string {
  if (typeof input === "string") return input;
  return input.map((each) => textOf("role" in each ? (each.content ?? "") : [each])).join(" ");
}

/** The session's scheduled turns. They are read again when `version` changes. */
export function ScheduledTurns({ session, version }: { session: RemoteSession; version: string }) {
  const tick = useTick(REFRESH_MS);
  const turns = useLoad(() => session.scheduled(), [session, version, tick]);
  const action = useAction();
  const cancel = (turnId: string) => action.run(() => session.interrupt(turnId).finally(turns.reload));
  if (!turns.value?.length) return null;

  return (
    <section class="scheduled" aria-label={t("scheduled")}>
      <p class="caption">{t("scheduled")}</p>
      <ul>
        {turns.value.map(({ turnId, at, input, run, repeat }) => (
          <li key={turnId}>
            <time dateTime={new Date(at).toISOString()}>{dateAndTime(at)}</time>
            {repeat?.cron && <code>{repeat.cron}</code>}
            <span class="gist">{run?.name ?? inputText(input)}</span>
            <button type="button" class="button quiet" disabled={action.busy} onClick={() => cancel(turnId)}>
              {t("cancel")}
            </button>
          </li>
        ))}
      </ul>
      <ErrorMessage error={action.error} dismiss={action.dismiss} />
    </section>
  );
}
