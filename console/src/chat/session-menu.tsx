import { useRef, useState } from "preact/hooks";
import type { RemoteSession } from "../../../src/client/index.ts";
import { download } from "../ui/browser.ts";
import { Icon, type IconName } from "../ui/icon.tsx";
import { t, type Word } from "../ui/language.ts";
import { Dialog } from "../ui/parts.tsx";
import { TextDialog } from "./text-dialog.tsx";

interface Props {
  session: RemoteSession;
  begun: boolean;
  title: string | undefined;
  onRenamed(): void;
  /** `undefined` for an agent that has no plan mode. */
  planMode: boolean | undefined;
  run(work: () => Promise<unknown>): void;
  onPlanMode(): void;
  /** `undefined` while a compaction is under way. */
  onCompact: (() => void) | undefined;
  onDeleted(): void;
}

export function SessionMenu({
  session,
  begun,
  title,
  onRenamed,
  planMode,
  run,
  onPlanMode,
  onCompact,
  onDeleted,
}: Props) {
  const [confirming, setConfirming] = useState(false);
  const [renaming, setRenaming] = useState(false);
  const menu = useRef<HTMLDivElement>(null);
  const item = (icon: IconName, word: Word, onClick: () => void, enabled = begun) => (
    <button
      type="button"
      class="nav"
      disabled={!enabled}
      onClick={() => {
        menu.current!.hidePopover();
        onClick();
      }}
    >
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
      <div ref={menu} id="session-menu" class="menu" popover="auto">
        {planMode !== undefined &&
          item(
            "list",
            planMode ? "planOff" : "planOn",
            () => run(() => session.setPlanMode(!planMode).then(onPlanMode)),
            true,
          )}
        {item("pen", "rename", () => setRenaming(true))}
        {item("shrink", "compact", () => onCompact?.(), begun && !!onCompact)}
        {item("download", "export", () =>
          run(async () => download(`${session.sessionId}.jsonl`, await session.export())),
        )}
        {item("trash", "delete", () => setConfirming(true))}
      </div>
      {renaming && (
        <TextDialog
          title="rename"
          label="title"
          confirm="save"
          initial={title}
          required
          onConfirm={(text) => session.update({ title: text.trim() }).then(onRenamed)}
          onClose={() => setRenaming(false)}
        />
      )}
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
