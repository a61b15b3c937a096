import { useState } from "preact/hooks";
import type { RemoteSession } from "../../../src/client/index.ts";
import { download } from "../ui/browser.ts";
import { Icon, type IconName } from "../ui/icon.tsx";
import { t, type Word } from "../ui/language.ts";
import { Dialog } from "../ui/parts.tsx";

interface Props {
  session: RemoteSession;
  begun: boolean;
  /** `undefined` for an agent that has no plan mode. */
  planMode: boolean | undefined;
  run(work: () => Promise<unknown>): void;
  onPlanMode(): void;
  /** `undefined` while a compaction is under way. */
  onCompact: (() => void) | undefined;
  onDeleted(): void;
}

export function SessionMenu({ session, begun, planMode, run, onPlanMode, onCompact, onDeleted }: Props) {
  const [confirming, setConfirming] = useState(false);
  const item = (icon: IconName, word: Word, onClick: () => void, enabled = begun) => (
    <button type="button" class="nav" popovertarget="session-menu" disabled={!enabled} onClick={onClick}>
      <Icon name={icon} />
      {t(word)}
    </button>
  );

  function remove() {
    setConfirming(false);
    run(() => session.delete().then(onDeleted));
  }

  return (
    <>
      <button
        type="button"
        class="icon-button"
        popovertarget="session-menu"
        aria-label={t("actions")}
        title={t("actions")}
      >
        <Icon name="dots" />
      </button>
      <div id="session-menu" class="menu" popover="auto">
        {planMode !== undefined &&
          item(
            "list",
            planMode ? "planOff" : "planOn",
            () => run(() => session.setPlanMode(!planMode).then(onPlanMode)),
            true,
          )}
        {item("shrink", "compact", () => onCompact?.(), begun && !!onCompact)}
        {item("download", "export", () =>
          run(async () => download(`${session.sessionId}.jsonl`, await session.export())),
        )}
        {item("trash", "delete", () => setConfirming(true))}
      </div>
      {confirming && (
        <Dialog title={t("deleteTitle")} onClose={() => setConfirming(false)}>
          <p class="hint">{t("deleteHint")}</p>
          <div class="buttons end">
            <button type="button" class="button" onClick={() => setConfirming(false)}>
              {t("cancel")}
            </button>
            <button type="button" class="button danger" onClick={remove}>
              {t("delete")}
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
