import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { copyText, restoreFocus } from "./browser.ts";
import { errorText } from "./errors.ts";
import { Icon, type IconName } from "./icon.tsx";
import { t } from "./language.ts";

interface Parent {
  children?: ComponentChildren;
}

export function IconButton(props: {
  icon: IconName;
  label: string;
  class?: string;
  pressed?: boolean;
  onClick(event: MouseEvent): void;
}) {
  const { icon, label, onClick } = props;
  return (
    <button
      type="button"
      class={`icon-button ${props.class ?? ""}`}
      aria-label={label}
      aria-pressed={props.pressed}
      title={label}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

export function CopyButton({ text, label = t("copy") }: { text(): string; label?: string }) {
  const [copied, setCopied] = useState(false);
  async function copy(event: MouseEvent) {
    await copyText(text(), event.currentTarget as Element);
    setCopied(true);
    setTimeout(setCopied, 1500, false);
  }
  return <IconButton icon={copied ? "check" : "copy"} label={copied ? t("copied") : label} onClick={copy} />;
}

/** Its content is rendered only while it is open. It follows `open` until the reader opens or closes it. */
export function Collapsible(props: Parent & { summary: ComponentChildren; class?: string; open?: boolean }) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? props.open ?? false;
  return (
    <div class={`fold ${props.class ?? ""}`}>
      <button type="button" class="fold-head" aria-expanded={open} onClick={() => setChosen(!open)}>
        {props.summary}
        <Icon name="chevron" />
      </button>
      {open && <div class="fold-body">{props.children}</div>}
    </div>
  );
}

export function Dialog({
  title,
  wide,
  onClose,
  children,
}: Parent & { title: string; wide?: boolean; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    dialog.current!.showModal();
    return restoreFocus;
  }, []);
  return (
    <dialog ref={dialog} class={wide ? "wide" : ""} aria-labelledby={id} onClose={onClose} {...{ closedby: "any" }}>
      <div class="dialog-head">
        <h2 id={id}>{title}</h2>
        <IconButton icon="close" label={t("close")} onClick={() => dialog.current!.close()} />
      </div>
      {children}
    </dialog>
  );
}

export function Empty({ icon, title, children }: Parent & { icon: IconName; title: string }) {
  return (
    <div class="empty">
      <span class="empty-mark">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Skeleton() {
  return (
    <div class="skeleton" role="status" aria-label={t("loading")}>
      <i />
      <i />
      <i />
    </div>
  );
}

export function ErrorMessage({ error, retry, dismiss }: { error: unknown; retry?(): void; dismiss?(): void }) {
  if (!error) return null;
  return (
    <div class="notice bad" role="alert">
      <Icon name="alert" />
      <p>{errorText(error)}</p>
      {retry && (
        <button type="button" class="button" onClick={retry}>
          {t("retry")}
        </button>
      )}
      {dismiss && <IconButton icon="close" label={t("close")} onClick={dismiss} />}
    </div>
  );
}

interface NoticeProps {
  text: ComponentChildren;
  icon?: IconName;
  /** It only informs, so it has no warning colour. */
  calm?: boolean;
  role?: "status" | "alert" | "note";
  dismiss?(): void;
}

export function Notice({ text, icon = "alert", calm, role = "status", dismiss }: NoticeProps) {
  return (
    <div class={calm ? "notice" : "notice warn"} role={role}>
      <Icon name={icon} />
      <p>{text}</p>
      {dismiss && <IconButton icon="close" label={t("close")} onClick={dismiss} />}
    </div>
  );
}

/** A skeleton while something loads, or the error if loading failed. */
export function Placeholder({ error, reload }: { error?: unknown; reload(): void }) {
  return error ? <ErrorMessage error={error} retry={reload} /> : <Skeleton />;
}
