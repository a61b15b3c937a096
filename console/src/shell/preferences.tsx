import { useLayoutEffect, useState } from "preact/hooks";
import { t } from "../ui/language.ts";
import { IconButton } from "../ui/parts.tsx";
import { readStored, writeStored } from "../ui/storage.ts";

const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

export function Preferences({ onLanguage }: { onLanguage(): void }) {
  const [chosen, setChosen] = useState(() => readStored("theme"));
  const other = (chosen ?? systemTheme()) === "dark" ? "light" : "dark";
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = chosen ?? "";
  }, [chosen]);

  function switchTheme() {
    // Choosing the system's theme means following the system again.
    const next = other === systemTheme() ? undefined : other;
    writeStored("theme", next);
    setChosen(next);
  }

  return (
    <>
      <button type="button" class="button quiet" onClick={onLanguage}>
        {t("otherLanguage")}
      </button>
      <IconButton icon={other === "dark" ? "moon" : "sun"} label={t(other)} onClick={switchTheme} />
    </>
  );
}
