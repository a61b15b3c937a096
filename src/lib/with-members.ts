/** A view of `target` with some members replaced. `target` may be a user's own object: frozen, or of a class. */
export function withMembers<T extends object>(
  target: T,
  replace: { [Name in keyof T]?: (member: T[Name]) => T[Name] },
): T {
  return new Proxy(
    // Only the names are copied, so that no getter runs before it is read.
    Object.fromEntries(Object.keys(target).map((name) => [name, undefined])) as T,
    {
      get(_, property) {
        const name = property as keyof T;
        const value = target[name];
        const member = typeof value === "function" ? value.bind(target) : value;
        return Object.hasOwn(replace, name) ? replace[name]!(member) : member;
      },
      set: (_, name, value) => Reflect.set(target, name, value),
      has: (_, name) => name in target,
    },
  );
}
