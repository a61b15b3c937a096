import type { RemoteAdmin } from "../../../src/client/index.ts";
import { dateAndTime } from "../ui/format.ts";
import { t } from "../ui/language.ts";
import { PagedTable } from "./paged-table.tsx";

export function Audit({ admin }: { admin: RemoteAdmin }) {
  return (
    <PagedTable
      load={(before: string | undefined) => admin.audit({ before }).then(({ audit, next }) => ({ rows: audit, next }))}
      columns={[
        ["time", ({ at }) => <span class="figure">{dateAndTime(at)}</span>],
        ["actor", ({ actor }) => actor || t("none")],
        ["action", ({ action, tool }) => [t(`audit_${action}`), tool].filter(Boolean).join(": ")],
        ["user", ({ userId }) => userId],
        ["session", ({ sessionId }) => sessionId],
      ]}
    />
  );
}

export function Notices({ admin }: { admin: RemoteAdmin }) {
  async function load(before: string | undefined) {
    const { undelivered, next } = await admin.undelivered({ before });
    return { rows: undelivered, next };
  }
  return (
    <>
      <p class="hint">{t("noticesHint")}</p>
      <PagedTable
        load={load}
        columns={[
          ["time", ({ at }) => <span class="figure">{dateAndTime(at)}</span>],
          ["user", ({ userId }) => userId],
          ["session", ({ sessionId }) => sessionId],
          ["attempts", ({ attempts }) => attempts],
          ["error", ({ destination, error }) => `${destination}: ${error}`],
        ]}
      />
    </>
  );
}
