export function download(name: string, data: BlobPart): void {
  const href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function dataUrlOf(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

export async function copyText(text: string, near: Element): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page served over plain HTTP has no clipboard object.
  const field = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
  near.after(field);
  field.select();
  document.execCommand("copy");
  field.remove();
}

/** Safari ends a composition before the keydown that ends it, and marks that key with code 229. */
export const isComposing = (event: KeyboardEvent): boolean => event.isComposing || event.keyCode === 229;

/** A key handler for a text field: Enter submits, and Shift+Enter makes a new line. */
export const submitOnEnter = (submit: () => void) => (event: KeyboardEvent) => {
  if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
  event.preventDefault();
  submit();
};

/** Ignores the second click of a double click, which may land on something that the first one moved there. */
export const singleClick = (act: () => void) => (event: MouseEvent) => {
  if (event.detail < 2) act();
};

/** On a phone, focus in a text field would raise the keyboard over the page. */
export const hasFinePointer = (): boolean => matchMedia("(pointer: fine)").matches;

/** If the element that had the focus is gone or disabled in the next frame, gives the focus to the page's text field. */
export function restoreFocus(): void {
  requestAnimationFrame(() => {
    if (!document.activeElement?.matches("body, :disabled")) return;
    const field = hasFinePointer() && document.querySelector<HTMLElement>(".composer textarea, .editor");
    (field || document.querySelector("main"))?.focus({ preventScroll: true });
  });
}
