/** Answers the requests of the process at the other end of `peer` with `handle`, and returns a way to make requests of it. */
export function connect(peer, handle) {
  const waiting = new Map();
  let serial = 0;
  // The other end may have been killed.
  const send = (message) => peer.send(message, () => {});

  peer.on("message", async ({ id, request, result, error }) => {
    if (request) {
      try {
        send({ id, result: await handle(...request) });
      } catch ({ code, stack }) {
        send({ id, error: { code, stack } });
      }
      return;
    }
    const { resolve, reject } = waiting.get(id);
    waiting.delete(id);
    if (error) reject(error);
    else resolve(result);
  });

  return (...request) =>
    new Promise((resolve, reject) => {
      waiting.set(++serial, { resolve, reject });
      send({ id: serial, request });
    });
}
