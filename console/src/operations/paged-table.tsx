import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useLoad, useTick } from "../ui/hooks.ts";
import { t, type Word } from "../ui/language.ts";
import { ErrorMessage, Placeholder } from "../ui/parts.tsx";

const REFRESH_MS = 8000;

interface Props<Row> {
  /** Give the table a new `key` when this would load other rows. */
  load(before: string | undefined): Promise<{ rows: Row[]; next?: string }>;
  columns: [heading: Word, cell: (row: Row) => ComponentChildren][];
}

/** One page of a list that is newest first. */
export function PagedTable<Row>({ load, columns }: Props<Row>) {
  const [before, setBefore] = useState<string>();
  const tick = useTick(REFRESH_MS);
  const page = useLoad(() => load(before), [before, tick]);
  if (!page.value) return <Placeholder {...page} />;
  const { rows, next } = page.value;
  return (
    <>
      <ErrorMessage error={page.error} retry={page.reload} />
      {rows.length === 0 ? (
        <p class="hint">{t("nothingListed")}</p>
      ) : (
        <div class="table">
          <table class="records">
            <thead>
              <tr>
                {columns.map(([heading]) => (
                  <th key={heading}>{t(heading)}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <tr>
                  {columns.map(([heading, cell]) => (
                    <td key={heading}>{cell(row)}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      <div class="buttons">
        {before && (
          <button type="button" class="button" onClick={() => setBefore(undefined)}>
            {t("newest")}
          </button>
        )}
        {next && (
          <button type="button" class="button" onClick={() => setBefore(next)}>
            {t("older")}
          </button>
        )}
      </div>
    </>
  );
}
