const AT_ONCE = 8;

/** Acts on a few items at a time. It rejects only after all that were started have settled. */
export async function inParallel<T>(items: Iterable<T>, act: (item: T) => Promise<void>): Promise<void> {
  const queue = [...items];
  const work = async () => {
    while (queue.length) await act(queue.pop()!);
  };
  for (const outcome of await Promise.allSettled(Array.from({ length: AT_ONCE }, work))) {
    if (outcome.status === "rejected") throw outcome.reason;
  }
}
