import { useState } from "preact/hooks";
import { type Content, partsOf } from "../../../src/core/message.ts";
import { t } from "./language.ts";
import { Dialog } from "./parts.tsx";

export const isEmbedded = (url: string) => /^data:image\/(png|jpe?g|gif|webp);base64,/i.test(url);
export const hostOf = (url: string) => (/^https?:/i.test(url) && URL.canParse(url) ? new URL(url).host : undefined);

function EmbeddedPicture({ url }: { url: string }) {
  const [enlarged, setEnlarged] = useState(false);
  return (
    <>
      <button type="button" class="enlarge" title={t("enlarge")} onClick={() => setEnlarged(true)}>
        <img class="picture" src={url} alt={t("image")} />
      </button>
      {enlarged && (
        <Dialog wide title={t("image")} onClose={() => setEnlarged(false)}>
          <div class="enlarged">
            <img src={url} alt={t("image")} />
          </div>
        </Dialog>
      )}
    </>
  );
}

export function Picture({ url }: { url: string }) {
  if (isEmbedded(url)) return <EmbeddedPicture url={url} />;
  const host = hostOf(url);
  if (!host) return <span class="remote-image">{t("image")}</span>;
  return (
    <a class="remote-image" href={url} target="_blank" rel="noopener noreferrer">
      {t("remoteImage", host)}
    </a>
  );
}

export function Pictures({ content }: { content: Content }) {
  const urls = partsOf(content).flatMap((part) => (part.type === "image" ? [part.url] : []));
  if (!urls.length) return null;
  return (
    <div class="pictures">
      {urls.map((url) => (
        <Picture url={url} />
      ))}
    </div>
  );
}
