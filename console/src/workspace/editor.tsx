import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { RemoteFiles } from "../../../src/client/index.ts";
import { estimateTokens } from "../../../src/lib/estimate-tokens.ts";
import { hasFinePointer } from "../ui/browser.ts";
import { Diff } from "../ui/diff.tsx";
import { isApiError } from "../ui/errors.ts";
import { count } from "../ui/format.ts";
import { useAction, useLoad } from "../ui/hooks.ts";
import { t } from "../ui/language.ts";
import { ErrorMessage, Notice, Placeholder } from "../ui/parts.tsx";
import { readStored, writeStored } from "../ui/storage.ts";

/** The default of `memory.maxTokens`. */
const MEMORY_TOKENS = 4000;

/** `etag` is `null` while there is no such file. */
interface Version {
  text: string;
  etag: string | null;
}

interface Props {
  files: RemoteFiles;
  path: string;
  /** The storage key of the unsaved text, which survives a reload or a visit to another page. */
  draftId: string;
  onSaved(): void;
}

/** A text field knows only one kind of line ending. */
const asTyped = (text: string) => text.replace(/\r\n?/g, "\n");

function readVersion(files: RemoteFiles, path: string): Promise<Version> {
  return files.read(path).catch((error) => {
    if (isApiError(error, "not_found")) return { text: "", etag: null };
    throw error;
  });
}

/** The agent finds `MEMORY.md` and `AGENTS.md` in any case, and prefers the exact name. */
async function findPath(files: RemoteFiles, name: string): Promise<string> {
  if (name.includes("/")) return name;
  const paths = (await files.list("")).filter(({ kind }) => kind === "file").map(({ path }) => path);
  if (paths.includes(name)) return name;
  return paths.find((path) => path.toLowerCase() === name.toLowerCase()) ?? name;
}

function savedDraft(draftId: string): { base: Version; text: string } | undefined {
  return JSON.parse(readStored(draftId, "sessionStorage") ?? "null") ?? undefined;
}

function Form({ files, path, draftId, onSaved, found }: Props & { found: Version }) {
  // A draft keeps the version that it began from, so that a change made since is still a conflict.
  const [{ base, text }, setEdit] = useState(() => savedDraft(draftId) ?? { base: found, text: asTyped(found.text) });
  const [theirs, setTheirs] = useState<Version>();
  const [saved, setSaved] = useState(false);
  const action = useAction();
  const dirty = text !== asTyped(base.text);
  const memoryTokens = useMemo(() => (path.toLowerCase() === "memory.md" ? estimateTokens(text) : 0), [text]);
  const field = useRef<HTMLTextAreaElement>(null);

  useLayoutEffect(() => {
    if (hasFinePointer()) field.current!.focus();
  }, []);

  useLayoutEffect(() => {
    writeStored(draftId, dirty ? JSON.stringify({ base, text }) : undefined, "sessionStorage");
    if (!dirty) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [base, text]);

  const save = (over: Version) =>
    action.run(async () => {
      const written = over.text.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
      try {
        // No new ETag means that someone has written since. Keeping the old one makes the next save a conflict.
        const { etag = over.etag } = await files.write(path, written, { ifMatch: over.etag });
        setEdit((now) => ({ ...now, base: { text: written, etag } }));
        setTheirs(undefined);
        setSaved(true);
        onSaved();
      } catch (error) {
        if (!isApiError(error, "conflict")) throw error;
        setTheirs(await readVersion(files, path));
      }
    });

  function takeTheirs(version: Version) {
    setEdit({ base: version, text: asTyped(version.text) });
    setTheirs(undefined);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (dirty && !action.busy) save(base);
  }

  return (
    <>
      <div class="document-head">
        <div>
          <h2>{path}</h2>
          <p class="hint">{t(path.toLowerCase() === "agents.md" ? "instructionsHint" : "memoryHint")}</p>
        </div>
        <span class="figure" role="status">
          {dirty ? t("unsaved") : saved && t("saved")}
        </span>
        <button
          type="button"
          class="button primary"
          disabled={!dirty || action.busy || !!theirs}
          onClick={() => save(base)}
        >
          {t("save")}
        </button>
      </div>
      <ErrorMessage error={action.error} />
      {memoryTokens > MEMORY_TOKENS && <Notice text={t("overBudget", count(memoryTokens), count(MEMORY_TOKENS))} />}
      {theirs && (
        <div class="request" role="alert">
          <div class="request-head">
            <i class="dot suspended" />
            <b>{t("conflict")}</b>
          </div>
          <p class="hint">{t("conflictHint")}</p>
          <Diff before={theirs.text} after={text} />
          <div class="buttons">
            <button type="button" class="button" disabled={action.busy} onClick={() => save(theirs)}>
              {t("overwrite")}
            </button>
            <button type="button" class="button" onClick={() => takeTheirs(theirs)}>
              {t("takeTheirs")}
            </button>
          </div>
        </div>
      )}
      <textarea
        ref={field}
        class="field editor"
        aria-label={path}
        placeholder={t("blank")}
        spellcheck={false}
        value={text}
        onInput={(event) => setEdit({ base, text: event.currentTarget.value })}
        onKeyDown={onKeyDown}
      />
    </>
  );
}

export function Editor(props: Props) {
  const found = useLoad(async () => {
    const path = await findPath(props.files, props.path);
    return { path, found: await readVersion(props.files, path) };
  }, [props.path]);
  return <div class="document">{found.value ? <Form {...props} {...found.value} /> : <Placeholder {...found} />}</div>;
}
