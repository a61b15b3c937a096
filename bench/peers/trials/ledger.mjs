import { once } from "node:events";
import { createServer } from "node:http";

/**
 * The system that the trials' tools write to. `paid` lists every write that it has had, in order. `onPaid(bill)` runs
 * at a bill's first write, and the tool gets its answer only after that.
 */
export async function startLedger(onPaid) {
  const paid = [];
  const server = createServer(async (request, response) => {
    const bill = request.url.slice(1);
    const isFirst = !paid.includes(bill);
    paid.push(bill);
    if (isFirst) await onPaid(bill);
    response.end("Paid.");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    paid,
    close() {
      server.close().closeAllConnections();
    },
  };
}
