import { useMemo, useState } from "preact/hooks";
import { head } from "../../../src/lib/text.ts";
import { count } from "./format.ts";
import { useLoad } from "./hooks.ts";
import { t } from "./language.ts";
import { CopyButton } from "./parts.tsx";

/** Longer text is cut until the reader asks for the rest, and is never highlighted. */
const LONG = 20_000;

export function Code({ text, language, wrap }: { text: string; language?: string; wrap?: boolean }) {
  const [all, setAll] = useState(false);
  const long = text.length > LONG;
  const colours = useLoad(() => (language ? import("./highlight.ts") : undefined), [language]).value;
  const html = useMemo(
    () => (language && !long ? colours?.highlight(text, language) : undefined),
    [text, language, colours],
  );
  return (
    <div class={wrap ? "code wrap" : "code"}>
      <pre tabIndex={0}>
        {html ? (
          <code key="coloured" dangerouslySetInnerHTML={{ __html: html }} />
        ) : (
          <code>{all ? text : head(text, LONG)}</code>
        )}
      </pre>
      <CopyButton text={() => text} />
      {long && !all && (
        <button type="button" class="link" onClick={() => setAll(true)}>
          {t("showAll", count(text.length))}
        </button>
      )}
    </div>
  );
}
