import type { RemoteFiles } from "../../../src/client/index.ts";
import { dataUrlOf, download } from "../ui/browser.ts";
import { Code } from "../ui/code.tsx";
import { useAction, useLoad } from "../ui/hooks.ts";
import { t } from "../ui/language.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Empty, ErrorMessage, IconButton, Placeholder } from "../ui/parts.tsx";
import { Picture } from "../ui/pictures.tsx";

const MAX_PREVIEW_BYTES = 5 * 2 ** 20;
const MAX_MARKDOWN_CHARS = 200_000;

async function previewOf(files: RemoteFiles, path: string) {
  const folder = path.split("/").slice(0, -1).join("/");
  const size = (await files.list(folder)).find((entry) => entry.path === path)?.size ?? 0;
  const nothing = <Empty icon="file" title={t("noPreview")} />;
  if (size > MAX_PREVIEW_BYTES) return nothing;

  const { bytes, type } = await files.readBytes(path);
  if (type.startsWith("image/")) return <Picture url={await dataUrlOf(new Blob([bytes], { type }))} />;
  // What is not UTF-8 may still be text, in GBK or UTF-16, which the server converts.
  const text = type.startsWith("text/")
    ? new TextDecoder().decode(bytes)
    : (await files.read(path).catch(() => undefined))?.text;
  if (text === undefined || text.includes("\0")) return nothing;
  const extension = path.split(".").at(-1)!.toLowerCase();
  if (extension !== "md" || text.length > MAX_MARKDOWN_CHARS) return <Code text={text} language={extension} />;
  return (
    <Markdown
      text={text.replace(/^---\r?\n(.*?)\r?\n---\r?\n/s, (_, matter) => `\`\`\`yaml\n${matter.trim()}\n\`\`\`\n`)}
    />
  );
}

export function Viewer({ files, path }: { files: RemoteFiles; path: string }) {
  const preview = useLoad(() => previewOf(files, path), [path]);
  const action = useAction();
  const save = () => action.run(async () => download(path.split("/").at(-1)!, (await files.readBytes(path)).bytes));
  return (
    <section class="document" aria-label={path}>
      <div class="document-head">
        <h2>{path}</h2>
        <IconButton icon="download" label={t("download")} onClick={save} />
      </div>
      <ErrorMessage error={action.error} />
      {preview.value ?? <Placeholder {...preview} />}
    </section>
  );
}
