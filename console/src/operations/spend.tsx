import { useState } from "preact/hooks";
import type { RemoteAdmin } from "../../../src/client/index.ts";
import { DAY_MS, dayNumber, type UsageRow } from "../../../src/core/spend.ts";
import { compact, count, cssPercent, dollars } from "../ui/format.ts";
import { useLoad } from "../ui/hooks.ts";
import { t, type Word } from "../ui/language.ts";
import { ErrorMessage, Placeholder } from "../ui/parts.tsx";

const PERIODS = [7, 30, 90];
const TOP_ROWS = 8;

interface Measure {
  of(row: UsageRow): number;
  format(value: number): string;
}

const MEASURES = {
  tokens: { of: (row) => row.inputTokens + row.outputTokens, format: compact },
  cost: { of: (row) => row.costUsd ?? 0, format: dollars },
  modelCalls: { of: (row) => row.calls, format: count },
} satisfies Record<string, Measure>;

type MeasureName = keyof typeof MEASURES;

const sumOf = (rows: UsageRow[], measure: Measure) => rows.reduce((sum, row) => sum + measure.of(row), 0);

async function loadSpend(admin: RemoteAdmin, length: number) {
  const from = (dayNumber(Date.now()) - length + 1) * DAY_MS;
  const days = Array.from({ length }, (_, n) => new Date(from + n * DAY_MS).toISOString().slice(0, 10));
  // One after the other, so that the audit counts them as one look.
  const byDay = await admin.usage({ from, by: ["day"] });
  const [byTenant, byUser, byModel] = await Promise.all([
    admin.usage({ from, by: ["tenant"] }),
    admin.usage({ from, by: ["user"] }),
    admin.usage({ from, by: ["model"] }),
  ]);
  return { days, byDay, byTenant, byUser, byModel };
}

function DayChart({ days, rows, measure }: { days: string[]; rows: UsageRow[]; measure: Measure }) {
  const byDay = new Map(rows.map((row) => [row.day, measure.of(row)]));
  const most = Math.max(0, ...byDay.values());
  return (
    <section>
      <h2 class="caption">{t("byDay")}</h2>
      <p class="figure">{measure.format(most)}</p>
      <div class="days">
        {days.map((day) => {
          const value = byDay.get(day) ?? 0;
          const label = `${day}: ${measure.format(value)}`;
          return (
            <span key={day} role="img" aria-label={label} title={label}>
              <i style={{ height: cssPercent(value, most) }} />
            </span>
          );
        })}
      </div>
      <p class="figure ends">
        <span>{days[0]}</span>
        <span>{days.at(-1)}</span>
      </p>
    </section>
  );
}

/** The largest rows as bars, and the rest as one. */
function Ranking({ title, rows, measure }: { title: Word; rows: UsageRow[]; measure: Measure }) {
  const sorted = rows.toSorted((a, b) => measure.of(b) - measure.of(a));
  const rest = sorted.slice(TOP_ROWS);
  const bars = sorted
    .slice(0, TOP_ROWS)
    .map((row) => ({ name: row.userId ?? row.tenant ?? row.model ?? t("none"), value: measure.of(row) }));
  if (rest.length) bars.push({ name: t("otherSources", rest.length), value: sumOf(rest, measure) });
  const most = Math.max(...bars.map(({ value }) => value));
  return (
    <section class="ranking" aria-label={t(title)}>
      <h2 class="caption">{t(title)}</h2>
      {bars.map(({ name, value }) => (
        <div>
          <span class="gist" title={name}>
            {name}
          </span>
          <span class="figure">{measure.format(value)}</span>
          <i style={{ width: cssPercent(value, most) }} />
        </div>
      ))}
    </section>
  );
}

export function Spend({ admin }: { admin: RemoteAdmin }) {
  const [period, setPeriod] = useState(30);
  const [chosen, setChosen] = useState<MeasureName>();
  const spend = useLoad(() => loadSpend(admin, period), [period]);
  if (!spend.value) return <Placeholder {...spend} />;

  const { days, byDay, byTenant, byUser, byModel } = spend.value;
  const names: MeasureName[] = sumOf(byDay, MEASURES.cost)
    ? ["cost", "tokens", "modelCalls"]
    : ["tokens", "modelCalls"];
  const shown = names.find((name) => name === chosen) ?? names[0]!;
  const measure = MEASURES[shown];
  return (
    <>
      <div class="spend-totals">
        {names.map((name) => (
          <button key={name} type="button" aria-pressed={name === shown} onClick={() => setChosen(name)}>
            <span class="caption">{t(name)}</span>
            <b>{MEASURES[name].format(sumOf(byDay, MEASURES[name]))}</b>
          </button>
        ))}
        <select
          class="field"
          aria-label={t("period")}
          value={period}
          onChange={(event) => setPeriod(Number(event.currentTarget.value))}
        >
          {PERIODS.map((length) => (
            <option key={length} value={length}>
              {t("lastDays", length)}
            </option>
          ))}
        </select>
      </div>
      <ErrorMessage error={spend.error} retry={spend.reload} />
      {byDay.length === 0 ? (
        <p class="hint">{t("noSpend")}</p>
      ) : (
        <>
          <DayChart days={days} rows={byDay} measure={measure} />
          <div class="rankings">
            <Ranking title="byTenant" rows={byTenant} measure={measure} />
            <Ranking title="byUser" rows={byUser} measure={measure} />
            <Ranking title="byModel" rows={byModel} measure={measure} />
          </div>
        </>
      )}
    </>
  );
}
