import { useState } from "preact/hooks";
import type { RemoteAdmin } from "../../../src/client/index.ts";
import type { AdminSessionInfo } from "../../../src/core/admin.ts";
import { hrefOf, type Route } from "../shell/route.ts";
import { dateAndTime } from "../ui/format.ts";
import { t } from "../ui/language.ts";
import { EraseUser } from "./erase-user.tsx";
import { PagedTable } from "./paged-table.tsx";

const FILTERS = ["all", "failed", "waiting", "running"] as const;

function State({ state, pending, failed, handedOff }: AdminSessionInfo) {
  if (handedOff) return <span class="pill suspended">{t("handedOff")}</span>;
  if (pending) return <span class="pill suspended">{t("waiting")}</span>;
  if (failed) return <span class="pill failed">{t("failed")}</span>;
  return state === "idle" ? <span class="hint">{t("idle")}</span> : <span class="pill">{t("running")}</span>;
}

export function SessionTable({ admin, route }: { admin: RemoteAdmin; route: Route }) {
  const [filter, setFilter] = useState<(typeof FILTERS)[number]>("all");
  const [userId, setUserId] = useState("");
  const [erasures, setErasures] = useState(0);

  async function load(before: string | undefined) {
    const only = filter === "all" ? {} : { [filter]: true };
    const { sessions, next } = await admin.sessions({ ...only, userId: userId || undefined, before });
    return { rows: sessions, next };
  }

  function titleOf({ userId: user, sessionId, title }: AdminSessionInfo) {
    const text = title || t("untitled");
    return user ? <a href={hrefOf({ ...route, user, open: sessionId })}>{text}</a> : text;
  }

  return (
    <>
      <div class="buttons">
        {FILTERS.map((name) => (
          <button
            key={name}
            type="button"
            class="button quiet"
            aria-pressed={name === filter}
            onClick={() => setFilter(name)}
          >
            {t(name)}
          </button>
        ))}
        <input
          class="field"
          type="search"
          maxLength={256}
          aria-label={t("actFor")}
          placeholder={t("actFor")}
          defaultValue=""
          onChange={(event) => setUserId(event.currentTarget.value.trim())}
        />
        {userId && <EraseUser admin={admin} userId={userId} onErased={() => setErasures(erasures + 1)} />}
      </div>
      <PagedTable
        key={`${filter} ${erasures} ${userId}`}
        load={load}
        columns={[
          ["session", titleOf],
          ["user", (session) => session.userId ?? t("none")],
          ["tenant", ({ tenant }) => tenant],
          ["state", (session) => <State {...session} />],
          ["time", ({ updatedAt }) => <span class="figure">{dateAndTime(updatedAt)}</span>],
        ]}
      />
    </>
  );
}
