import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { RemoteAgent } from "../../../src/client/index.ts";
import { OAUTH_PREFIX } from "../../../src/core/credentials.ts";
import { useAction, useLoad } from "../ui/hooks.ts";
import { t } from "../ui/language.ts";
import { ErrorMessage, Placeholder } from "../ui/parts.tsx";

function AddCredential({ agent, onAdded }: { agent: RemoteAgent; onAdded(): void }) {
  const [name, setName] = useState("");
  const [value, setValue] = useState("");
  const action = useAction();

  function onSubmit(event: Event) {
    event.preventDefault();
    action.run(async () => {
      await agent.credentials.set(name.trim(), value.trim());
      setName("");
      setValue("");
      onAdded();
    });
  }

  return (
    <form class="add-credential" onSubmit={onSubmit}>
      <label class="labelled">
        {t("credentialName")}
        <input
          class="field"
          required
          autocomplete="off"
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
      </label>
      <label class="labelled">
        {t("credentialValue")}
        <input
          class="field"
          type="password"
          required
          autocomplete="new-password"
          value={value}
          onInput={(event) => setValue(event.currentTarget.value)}
        />
      </label>
      <button type="submit" class="button primary" disabled={action.busy}>
        {t("save")}
      </button>
      <ErrorMessage error={action.error} />
    </form>
  );
}

/** The user's sign-ins and credentials. */
export function Connections({ agent, menu }: { agent: RemoteAgent; menu: ComponentChildren }) {
  const names = useLoad(() => agent.credentials.list(), [agent]);
  const action = useAction();
  const remove = (name: string) => action.run(() => agent.credentials.delete(name).then(names.reload));

  return (
    <main class="page" tabIndex={-1}>
      <header class="bar">
        {menu}
        <h1>{t("connections")}</h1>
      </header>
      <div class="scroller">
        <div class="column inbox">
          <p class="hint">{t(names.value?.length === 0 ? "connectionsEmpty" : "connectionsHint")}</p>
          {!names.value && <Placeholder {...names} />}
          <ErrorMessage error={action.error} dismiss={action.dismiss} />
          <ul class="connections">
            {names.value?.map((name) => {
              const isSignIn = name.startsWith(OAUTH_PREFIX);
              const shown = isSignIn ? name.slice(OAUTH_PREFIX.length) : name;
              const label = t(isSignIn ? "signOutOf" : "deleteCredential", shown);
              return (
                <li key={name}>
                  <b>{shown}</b>
                  <span>{t(isSignIn ? "signedIn" : "credentialStored")}</span>
                  <button
                    type="button"
                    class="button"
                    aria-label={label}
                    disabled={action.busy}
                    onClick={() => remove(name)}
                  >
                    {t(isSignIn ? "signOut" : "delete")}
                  </button>
                </li>
              );
            })}
          </ul>
          <AddCredential agent={agent} onAdded={names.reload} />
        </div>
      </div>
    </main>
  );
}
