/** Whether a file is `tools.json`, which may hold the operator's secrets. `located` is what `locate` gave for it. */
export const isSecretFile = (path: string, located: { isSecret?: boolean } | undefined): boolean =>
  located?.isSecret || /^tools\.json$/i.test(path);
