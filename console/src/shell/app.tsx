import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { createClient } from "../../../src/client/index.ts";
import { isApiError } from "../ui/errors.ts";
import { SERVER_ANSWERED, useLoad } from "../ui/hooks.ts";
import { locale, switchLanguage, t } from "../ui/language.ts";
import { Empty, ErrorMessage, Skeleton } from "../ui/parts.tsx";
import { forgetUser, readStored, writeStored } from "../ui/storage.ts";
import { Console } from "./console.tsx";
import { Preferences } from "./preferences.tsx";
import { type Login, SignIn } from "./sign-in.tsx";

/** Tells the other tabs of a sign-out. `refused` is a token: only the tabs that use it sign out. */
const otherTabs = new BroadcastChannel("belay.signOut");

function savedLogin(): Login | undefined {
  try {
    return JSON.parse(readStored("credentials", "sessionStorage") ?? readStored("credentials") ?? "");
  } catch {
    return undefined;
  }
}

/** Asks for a key if the server needs one, and shows the console once it accepts the key. */
export function App() {
  const [login, setLogin] = useState(savedLogin);
  const [expired, setExpired] = useState(false);
  const [reason, setReason] = useState<"keyRefused" | "signedOutElsewhere">();
  const current = useRef(login);
  current.current = login;
  const [language, setLanguage] = useState(locale);

  function dropUser(why: typeof reason) {
    forgetUser();
    setReason(why);
    setExpired(true);
    setLogin(undefined);
  }

  function onRefused() {
    if (!login) return setExpired(true);
    otherTabs.postMessage({ refused: login.token });
    dropUser("keyRefused");
  }

  useLayoutEffect(() => {
    otherTabs.onmessage = ({ data: { refused } }: MessageEvent<{ refused?: string }>) => {
      if (!current.current) return;
      if (refused === current.current.token) dropUser("keyRefused");
      if (refused) return;
      history.replaceState(null, "", location.pathname);
      dropUser("signedOutElsewhere");
    };
  }, []);

  const client = useMemo(
    () =>
      createClient({
        url: ".",
        ...login,
        retry: { attempts: 3, maxDelayMs: 2000 },
        async fetch(url, init) {
          const response = await fetch(url, init);
          // A late refusal of the last user's key must not sign the next user out.
          if (response.status === 401 && login === current.current) onRefused();
          if (response.ok) dispatchEvent(new Event(SERVER_ANSWERED));
          return response;
        },
      }),
    [login],
  );
  const info = useLoad(async () => ({ client, ...(await client.info()) }), [client]);

  useLayoutEffect(() => {
    document.documentElement.lang = language;
  }, [language]);

  function signIn(given: Login, stay: boolean) {
    writeStored("credentials", undefined, "sessionStorage");
    writeStored("credentials", JSON.stringify(given), stay ? "localStorage" : "sessionStorage");
    setExpired(false);
    setLogin(given);
  }

  function signOut() {
    otherTabs.postMessage({});
    forgetUser();
    location.replace(location.pathname);
  }

  const preferences = (
    <Preferences
      onLanguage={() => {
        switchLanguage();
        setLanguage(locale());
      }}
    />
  );
  const server = info.value?.client === client ? info.value : undefined;
  if (server?.agents.some((agent) => agent.sessions) && !expired) {
    return <Console key={language} client={client} server={server} preferences={preferences} onSignOut={signOut} />;
  }
  return (
    <main class="gate" key={language}>
      {expired ? (
        <SignIn reason={reason && t(reason)} onSignIn={signIn} />
      ) : server ? (
        <Empty icon="alert" title={t("noAgents")}>
          <p>{t("noAgentsHint")}</p>
        </Empty>
      ) : info.error && !isApiError(info.error, "unauthorized") ? (
        <ErrorMessage error={info.error} retry={info.reload} />
      ) : (
        <Skeleton />
      )}
      <div class="gate-foot">{preferences}</div>
    </main>
  );
}
