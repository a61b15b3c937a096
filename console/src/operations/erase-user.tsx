import { useState } from "preact/hooks";
import type { RemoteAdmin } from "../../../src/client/index.ts";
import { useAction } from "../ui/hooks.ts";
import { t } from "../ui/language.ts";
import { Dialog, ErrorMessage, IconButton } from "../ui/parts.tsx";

export function EraseUser({ admin, userId, onErased }: { admin: RemoteAdmin; userId: string; onErased(): void }) {
  /** What has been typed to confirm; `undefined` while the dialog is closed. */
  const [typed, setTyped] = useState<string>();
  const action = useAction();
  const close = () => setTyped(undefined);

  async function erase() {
    await admin.eraseUser(userId);
    close();
    onErased();
  }

  return (
    <>
      <IconButton icon="trash" label={t("eraseUser")} onClick={() => setTyped("")} />
      {typed !== undefined && (
        <Dialog title={t("eraseTitle", userId)} onClose={close}>
          <p class="hint">{t("eraseHint")}</p>
          <label class="labelled confirmation">
            {t("eraseConfirm")}
            <input class="field" value={typed} onInput={(event) => setTyped(event.currentTarget.value)} />
          </label>
          <ErrorMessage error={action.error} />
          <div class="buttons end">
            <button type="button" class="button" onClick={close}>
              {t("cancel")}
            </button>
            <button
              type="button"
              class="button danger"
              disabled={typed !== userId || action.busy}
              onClick={() => action.run(erase)}
            >
              {t("erase")}
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
