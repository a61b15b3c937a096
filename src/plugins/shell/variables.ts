import type { ShellSettings } from "./settings.ts";

const BELAYS_OWN = /^(BELAY_|OTEL_\w*HEADERS$)/;
/** `GIT_CONFIG_KEY_0` names a setting, and git fails without it. */
const SECRET_NAME =
  /^(?!GIT_CONFIG_KEY_\d).*((KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|_PWD|_PAT|CREDENTIAL|WEBHOOK|DSN)S?(_|\d*$)|AUTH$)/i;
const URL_WITH_PASSWORD = /:\/\/[^\s/@]*:[^\s@]*@|[?&]password=/;

/** The variables of this process that `inheritEnv` passes on. */
export function inheritedVariables(inheritEnv: ShellSettings["inheritEnv"]): Record<string, string> {
  if (!inheritEnv) return {};
  const except = inheritEnv === true ? [] : (inheritEnv.except ?? []);
  const isSecret = (name: string, value: string) =>
    except.includes(name) || BELAYS_OWN.test(name) || SECRET_NAME.test(name) || URL_WITH_PASSWORD.test(value);
  const all = Object.entries(process.env) as [string, string][];
  const secrets = all.filter(([name, value]) => isSecret(name, value));
  // A secret may have a second name. Short values such as "true" are equal by chance.
  const values = new Set(secrets.map(([, value]) => value).filter(({ length }) => length >= 16));
  return Object.fromEntries(all.filter(([name, value]) => !isSecret(name, value) && !values.has(value)));
}
