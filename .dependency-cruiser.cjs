const TESTS = "\\.(test|fixture)\\.ts$";

/** Files in `room` may import only from themselves and from `others`. */
const only = (room, others) => ({
  name: `${room.replace(/\W+/g, "")}-imports-point-toward-core`,
  severity: "error",
  from: { path: `^src/(${room})/`, pathNot: TESTS },
  to: { path: "^src/", pathNot: `^src/(${["$1", ...others].join("|")})/` },
});

module.exports = {
  forbidden: [
    only("core", []),
    only("session|models|stores|environments|protocols|client|agents", ["core"]),
    only("plugins/[^/]+", ["core"]),
    only("engine", ["core", "session"]),
    only("runtime", ["core", "session", "engine"]),
    only("server", ["core", "protocols"]),
    {
      name: "core-and-session-do-no-io",
      severity: "error",
      from: { path: "^src/(core|session)/", pathNot: TESTS },
      to: { dependencyTypes: ["core"], pathNot: "^(node:)?(crypto|buffer)$" },
    },
    {
      name: "source-imports-no-test",
      severity: "error",
      from: { path: "^src/", pathNot: TESTS },
      to: { path: `(^test/|${TESTS})` },
    },
    { name: "no-utils", severity: "error", from: {}, to: { path: "^src.*/utils?[/.]" } },
  ],
  options: { parser: "swc", doNotFollow: { path: "node_modules" }, exclude: { path: "^dist/" } },
};
