import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { typedTextOf } from "../../../src/core/attachments.ts";
import {
  type Content,
  type ContentWithFiles,
  type FilePart,
  type ImagePart,
  type Part,
  partsOf,
} from "../../../src/core/message.ts";
import { dataUrlOf, hasFinePointer, isComposing, submitOnEnter } from "../ui/browser.ts";
import { useAction } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { ErrorMessage, IconButton } from "../ui/parts.tsx";
import { readStored, writeStored } from "../ui/storage.ts";
import { FileName, isAttached, splitAttachments } from "./files.tsx";

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** This many bytes are 5 MB as base64, the most that the agent accepts. */
const IMAGE_MB = 3.75;
/** The most that is read as a document. The server's `maxBodyBytes` may allow less, and its error then says so. */
const FILE_MB = 50;

async function partOf(file: File): Promise<ImagePart | FilePart> {
  const url = await dataUrlOf(file);
  return IMAGE_TYPES.includes(file.type) ? { type: "image", url } : { type: "file", name: file.name, url };
}

interface Props {
  /** The storage key of the draft, which survives a reload. */
  draftId: string;
  agentName: string;
  state: "idle" | "running" | "suspended";
  model: string | undefined;
  planMode: boolean;
  /** Input that was withdrawn. Each new list is put back into the box. */
  returned: Content[];
  onSend(content: ContentWithFiles): Promise<void>;
  onStop(): void;
}

export function Composer({ draftId, agentName, state, model, planMode, returned, onSend, onStop }: Props) {
  const [text, setText] = useState(() => readStored(draftId, "sessionStorage") ?? "");
  const [attached, setAttached] = useState<(Part | FilePart)[]>([]);
  const action = useAction();
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const blank = !text.trim() && !attached.length;
  const hints = { idle: t("messageTo", agentName), running: t("steerHint"), suspended: t("waitingHint") };

  useLayoutEffect(() => {
    writeStored(draftId, text, "sessionStorage");
    const { style } = field.current!;
    style.height = "auto";
    if (text) style.height = `${field.current!.scrollHeight}px`;
  }, [text]);
  useLayoutEffect(() => {
    setText((since) => [...returned.map(typedTextOf), since].filter(Boolean).join("\n"));
    setAttached((since) => [...returned.flatMap(partsOf).filter(isAttached), ...since]);
    if (hasFinePointer()) field.current!.focus();
  }, [returned]);

  function send() {
    if (blank) return;
    const parts: (Part | FilePart)[] = text.trim() ? [{ type: "text", text }, ...attached] : attached;
    setText("");
    setAttached([]);
    action.run(() =>
      onSend(attached.length ? parts : text).catch((error) => {
        setText((since) => [text, since].filter(Boolean).join("\n"));
        setAttached((since) => [...attached, ...since]);
        throw error;
      }),
    );
  }

  const attach = (files: File[]) =>
    action.run(async () => {
      const limitOf = (file: File) => (IMAGE_TYPES.includes(file.type) ? IMAGE_MB : FILE_MB);
      const fits = (file: File) => file.size <= limitOf(file) * 2 ** 20;
      const parts = await Promise.all(files.filter(fits).map(partOf));
      setAttached((before) => [...before, ...parts]);
      const unfit = files.find((file) => !fits(file));
      if (unfit) throw new Error(t("fileTooLarge", unfit.name, limitOf(unfit)));
    });

  function takeFiles(event: Event, data: DataTransfer | null) {
    if (!data?.files.length) return;
    event.preventDefault();
    attach([...data.files]);
  }

  // A file may be dropped anywhere. Left to itself, the browser would open it in place of the console.
  useEffect(() => {
    const allowDrop = (event: DragEvent) => event.dataTransfer?.types.includes("Files") && event.preventDefault();
    const listening = new AbortController();
    const { signal } = listening;
    document.addEventListener("dragover", allowDrop, { signal });
    document.addEventListener("drop", (event) => takeFiles(event, event.dataTransfer), { signal });
    return () => listening.abort();
  }, []);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape" && state === "running" && !isComposing(event)) onStop();
    submitOnEnter(send)(event);
  }

  return (
    <>
      <ErrorMessage error={action.error} dismiss={action.dismiss} />
      <form
        class="composer"
        onSubmit={(event) => {
          event.preventDefault();
          send();
        }}
      >
        {attached.length > 0 && (
          <div class="attachments">
            {attached.map((part, index) => (
              <span>
                {part.type === "image" ? (
                  <img src={part.url} alt={t("image")} />
                ) : (
                  <FileName name={splitAttachments([part]).names.join(", ")} />
                )}
                <IconButton
                  icon="close"
                  label={t(part.type === "image" ? "removeImage" : "removeFile")}
                  onClick={() => setAttached(attached.toSpliced(index, 1))}
                />
              </span>
            ))}
          </div>
        )}
        <textarea
          ref={field}
          rows={1}
          aria-label={t("message")}
          placeholder={hints[state]}
          enterkeyhint="send"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={onKeyDown}
          // Cells copied from a spreadsheet come as a picture too, and the text is what was meant.
          onPaste={(event) => event.clipboardData?.getData("text/plain") || takeFiles(event, event.clipboardData)}
        />
        <div class="composer-foot">
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ currentTarget }) => {
              attach([...currentTarget.files!]);
              currentTarget.value = "";
            }}
          />
          <IconButton icon="plus" label={t("attach")} onClick={() => picker.current!.click()} />
          {planMode && <span class="pill">{t("planMode")}</span>}
          <span class="gist">{model}</span>
          {state !== "idle" && (
            <button type="button" class="button" onClick={onStop}>
              <Icon name="stop" />
              {t("stop")}
            </button>
          )}
          <button
            type="submit"
            class="send"
            aria-label={t(state === "idle" ? "send" : "steer")}
            title={t("keys")}
            disabled={blank}
          >
            <Icon name="up" />
          </button>
        </div>
      </form>
    </>
  );
}
