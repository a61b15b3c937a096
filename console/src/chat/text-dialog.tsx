import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { singleClick, submitOnEnter } from "../ui/browser.ts";
import { useAction } from "../ui/hooks.ts";
import { t, type Word } from "../ui/language.ts";
import { Dialog, ErrorMessage } from "../ui/parts.tsx";

interface Props {
  title: Word;
  /** Without a label there is no text field, and the dialog only asks for confirmation. */
  label?: Word;
  confirm: Word;
  initial?: string;
  required?: boolean;
  rows?: number;
  children?: ComponentChildren;
  onConfirm(text: string): Promise<unknown>;
  onClose(): void;
}

/** Asks for a text. If `onConfirm` fails, it stays open with the text and the error. */
export function TextDialog({
  title,
  label,
  confirm,
  initial = "",
  required,
  rows = 1,
  children,
  onConfirm,
  onClose,
}: Props) {
  const [text, setText] = useState(initial);
  const field = useRef<HTMLTextAreaElement>(null);
  const action = useAction();
  const off = action.busy || (required && !text.trim());
  const submit = () => off || action.run(() => onConfirm(text).then(onClose));
  useEffect(() => field.current?.focus(), []);

  return (
    <Dialog title={t(title)} onClose={onClose}>
      <div class="dialog-form">
        {label && (
          <textarea
            ref={field}
            class="field"
            rows={rows}
            aria-label={t(label)}
            placeholder={t(label)}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
            onKeyDown={submitOnEnter(submit)}
          />
        )}
        {children}
        <ErrorMessage error={action.error} />
        <div class="buttons end">
          <button type="button" class="button" onClick={onClose}>
            {t("cancel")}
          </button>
          <button type="button" class="button primary" disabled={off} onClick={singleClick(submit)}>
            {t(confirm)}
          </button>
        </div>
      </div>
    </Dialog>
  );
}
