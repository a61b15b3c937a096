import { useState } from "preact/hooks";
import type { RemoteSession } from "../../../src/client/index.ts";
import type { Usage } from "../../../src/core/usage.ts";
import type { Step, Turn } from "../session/view.ts";
import { compact, dollars, percent } from "../ui/format.ts";
import { useLoad, useTick } from "../ui/hooks.ts";
import { t } from "../ui/language.ts";
import { Placeholder } from "../ui/parts.tsx";
import { NextRequest } from "./next-request.tsx";
import { RequestDialog } from "./request-dialog.tsx";
import { StepChart } from "./step-chart.tsx";
import { Timeline } from "./timeline.tsx";

/** Work in the background, such as on memory, spends tokens and sends no event. */
const REFRESH_MS = 4000;

interface Props {
  session: RemoteSession;
  turns: Turn[];
  ready: boolean;
  chosenTurn: string | undefined;
  onChoose(turnId: string): void;
  loadEarlier?(): void;
}

const tokensOf = ({ inputTokens, outputTokens }: Usage) => inputTokens + outputTokens;

/** The records of the session's calls, and how many tokens its log holds beyond them, as a copy's log does. */
async function loadTotals(session: RemoteSession) {
  // The log is read first, so that a call which ends meanwhile does not seem to lack its record.
  const logged = (await session.status()).usage;
  const usage = await session.usage();
  return { usage, otherTokens: tokensOf(logged) - tokensOf(usage) };
}

export function BillPanel({ session, turns, ready, chosenTurn, onChoose, loadEarlier }: Props) {
  const [opened, setOpened] = useState<Step>();
  const steps = turns.flatMap((turn) => turn.steps.filter((step) => step.seq));
  const worked = turns.filter((turn) => turn.steps.length);
  const last = turns.at(-1);
  // Counting a request is work for the server, so it is done when a turn starts or stops, and not at each step.
  const stop = last?.status === "running" ? "running" : `${last?.id} ${last?.status} ${last?.items.length}`;
  const tick = useTick(REFRESH_MS);
  const totals = useLoad(() => (ready ? loadTotals(session) : undefined), [ready, stop, steps.at(-1)?.seq, tick]).value;
  const usage = totals?.usage;
  const compactions = turns.flatMap((turn) => turn.items.filter(({ kind }) => kind === "compaction")).length;
  const bill = useLoad(() => (ready ? session.bill() : undefined), [ready, stop, compactions]);

  return (
    <aside class="bill" aria-label={t("bill")} tabIndex={0}>
      <dl class="totals">
        <div>
          <dt>{t("tokens")}</dt>
          <dd>{usage ? compact(tokensOf(usage)) : "–"}</dd>
        </div>
        <div>
          <dt>{t("cacheHits")}</dt>
          <dd>{usage?.inputTokens ? percent(usage.cachedTokens, usage.inputTokens) : "–"}</dd>
        </div>
        <div title={usage?.costUsd === undefined ? t("noPrice") : undefined}>
          <dt>{t("cost")}</dt>
          <dd>{usage?.costUsd === undefined ? "–" : dollars(usage.costUsd)}</dd>
        </div>
      </dl>
      {totals && totals.otherTokens > 0 && <p class="hint">{t("otherTokens", compact(totals.otherTokens))}</p>}
      <section>{bill.value && !bill.error ? <NextRequest bill={bill.value} /> : <Placeholder {...bill} />}</section>
      <section>
        <div class="section-head">
          <h2>{t("steps")}</h2>
          {loadEarlier && (
            <button type="button" class="link" onClick={loadEarlier}>
              {t("earlierSteps")}
            </button>
          )}
        </div>
        {steps.length ? <StepChart steps={steps} onOpen={setOpened} /> : <p class="hint">{t("noSteps")}</p>}
      </section>
      {worked.length > 0 && (
        <section>
          <Timeline
            turns={worked}
            turn={worked.find(({ id }) => id === chosenTurn) ?? worked.at(-1)!}
            onChoose={onChoose}
            onOpen={setOpened}
          />
        </section>
      )}
      {opened && <RequestDialog session={session} step={opened} onClose={() => setOpened(undefined)} />}
    </aside>
  );
}
