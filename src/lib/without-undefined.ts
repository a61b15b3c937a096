/** The fields that have a value, so that spreading them replaces no default. */
export const withoutUndefined = <T extends object>(object: T | undefined): Partial<T> =>
  Object.fromEntries(Object.entries(object ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;
