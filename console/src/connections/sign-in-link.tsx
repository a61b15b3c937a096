import type { InputRequest } from "../../../src/client/index.ts";
import { t } from "../ui/language.ts";

/** The body of an `authorization` request's card. */
export function SignInLink({ args: { url, server } }: Pick<InputRequest, "args">) {
  // An imported session can hold any address, such as a `javascript:` one.
  const host = /^https?:\/\/(?:[^/?#\\]*@)?([^/?#\\]+)/i.exec(String(url))?.[1];
  if (!host) return null;
  return (
    <>
      <p class="hint">{t("authorizationHint", host)}</p>
      <div class="buttons">
        <a class="button primary" href={url} target="_blank" rel="noopener noreferrer">
          {t("signInTo", String(server))}
        </a>
      </div>
    </>
  );
}
