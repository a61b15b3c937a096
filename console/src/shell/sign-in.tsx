import { useState } from "preact/hooks";
import { createClient } from "../../../src/client/index.ts";
import { isApiError } from "../ui/errors.ts";
import { useAction } from "../ui/hooks.ts";
import { Logo } from "../ui/icon.tsx";
import { t } from "../ui/language.ts";
import { ErrorMessage, Notice } from "../ui/parts.tsx";

export interface Login {
  token: string;
  /** The user to act for. Only a trusted key needs it, because it belongs to no user. */
  userId?: string;
}

interface Props {
  /** Why the last user was signed out. */
  reason: string | undefined;
  onSignIn(login: Login, stay: boolean): void;
}

export function SignIn({ reason, onSignIn }: Props) {
  const [trusted, setTrusted] = useState(false);
  const action = useAction();

  function submit(event: Event) {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const login = { token: String(form.get("key")).trim(), userId: (form.get("user") as string) || undefined };
    action.run(async () => {
      const { user, auth } = await createClient({ url: ".", ...login, retry: { attempts: 1 } }).info();
      if (auth && user === null) setTrusted(true);
      else onSignIn(login, form.has("stay"));
    });
  }

  return (
    <form class="sign-in" onSubmit={submit}>
      <Logo />
      <h1>{t("signInTitle")}</h1>
      <p>{t("signInHint")}</p>
      {reason && !action.error && <Notice text={reason} />}
      <label class="labelled">
        {t("key")}
        <input class="field" name="key" type="password" autocomplete="current-password" required autofocus />
      </label>
      {trusted && (
        <label class="labelled">
          {t("actFor")}
          <input class="field" name="user" required />
          <small>{t("actForHint")}</small>
        </label>
      )}
      <label class="tick">
        <input type="checkbox" name="stay" />
        {t("stay")}
      </label>
      <ErrorMessage error={isApiError(action.error, "unauthorized") ? new Error(t("refused")) : action.error} />
      <button type="submit" class="button primary" disabled={action.busy}>
        {t("signIn")}
      </button>
    </form>
  );
}
