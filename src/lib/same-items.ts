/**
 * Whether two lists hold the same objects or values, in the same order.
 *
 * @example
 * if (!sameItems(tools, lastTools)) rebuildIndex(tools);
 */
export const sameItems = <T>(a: readonly T[], b: readonly T[]): boolean =>
  a === b || (a.length === b.length && a.every((item, index) => item === b[index]));
