const TESTS = "\\.(test|fixture)\\.ts$";

/** Files in `folder` may import only from that folder and from `others`. */
const only = (folder, others) => ({
  name: `${folder.replace(/\W+/g, "")}-imports-point-toward-core`,
  severity: "error",
  from: { path: `^src/(${folder})/`, pathNot: TESTS },
  to: { path: "^src/", pathNot: `^src/(${["$1", ...others].join("|")})/` },
});

module.exports = {
  forbidden: [
    only("core", []),
    only("lib", ["core"]),
    only("http|session|models|stores|environments|client|agents", ["core", "lib"]),
    only("plugins/[^/]+", ["core", "lib"]),
    only("engine", ["core", "lib", "session"]),
    only("runtime", ["core", "lib", "session", "engine"]),
    only("protocols", ["core", "lib", "http"]),
    only("server", ["core", "lib", "http", "protocols"]),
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
