import type { RemoteAgent } from "../../../src/client/index.ts";
import { replaceAttachments } from "../../../src/core/attachments.ts";
import { type Content, type ContentWithFiles, type Part, partsOf, textOf } from "../../../src/core/message.ts";
import type { FileEvent } from "../session/view.ts";
import { download } from "../ui/browser.ts";
import { bytes } from "../ui/format.ts";
import { useAction } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { ErrorMessage } from "../ui/parts.tsx";

/** What the user typed, and the names of the files that they attached, whether or not the message is stored yet. */
export function splitAttachments(content: ContentWithFiles): { text: string; names: string[] } {
  const parts = typeof content === "string" ? [] : content;
  const names = parts.flatMap((part) => (part.type === "file" ? [part.name ?? ""] : []));
  const text = replaceAttachments(textOf(content), ({ name }) => {
    names.push(name);
    return "";
  });
  return { text: names.length ? text.trim() : text, names };
}

/** Whether a part of a stored message is an image or an attached file. */
export const isAttached = (part: Part): boolean => part.type !== "text" || splitAttachments([part]).names.length > 0;

export const typedIn = (content: Content): string => textOf(partsOf(content).filter((part) => !isAttached(part)));

export function FileName({ name }: { name: string }) {
  return (
    <div class="file">
      <Icon name="file" />
      <bdi>{name}</bdi>
    </div>
  );
}

/** A file that the agent handed over. */
export function FileDownload({ agent, file }: { agent: RemoteAgent; file: FileEvent }) {
  const action = useAction();
  const { name, path, size, sessionId } = file;
  const save = () => action.run(async () => download(name, (await agent.files({ sessionId }).readBytes(path)).bytes));
  return (
    <>
      <button type="button" class="file" title={t("download")} disabled={action.busy} onClick={save}>
        <Icon name="download" />
        <bdi>{name}</bdi>
        <small>{bytes(size)}</small>
      </button>
      <ErrorMessage error={action.error} dismiss={action.dismiss} />
    </>
  );
}
