const ROW = "MSC AURORA, voyage V-2609A, 上海→鹿特丹, departs 3 October, 412 TEU free.\n";
const ROWS = ROW.repeat(Math.ceil(2048 / Buffer.byteLength(ROW)));

/** The tool that the mock calls, for Belay and the baseline alike. Each result is 2 KB, and differs from the last. */
export const lookup = {
  name: "lookup",
  description: "Look up a vessel's schedule.",
  input: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
  effect: "read",
  run: ({ query }) => `${query}\n${ROWS}`,
};
