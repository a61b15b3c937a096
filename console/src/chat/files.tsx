import type { RemoteAgent } from "../../../src/client/index.ts";
import { attachmentOf, typedTextOf } from "../../../src/core/attachments.ts";
import type { ContentWithFiles, Part } from "../../../src/core/message.ts";
import type { FileEvent } from "../session/view.ts";
import { download } from "../ui/browser.ts";
import { bytes } from "../ui/format.ts";
import { useAction } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { ErrorMessage } from "../ui/parts.tsx";

/** What the user typed, and the names of the files that they attached, whether or not the message is stored yet. */
export function splitAttachments(content: ContentWithFiles): { text: string; names: string[] } {
  if (typeof content === "string") return { text: content, names: [] };
  const names = content.flatMap((part) =>
    part.type === "file" ? (part.name ?? "") : (attachmentOf(part)?.name ?? []),
  );
  return { text: typedTextOf(content.filter((part) => part.type !== "file")), names };
}

/** Whether a part of a stored message is an image or an attached file. */
export const isAttached = (part: Part): boolean => part.type !== "text" || Boolean(part.attachment);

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
