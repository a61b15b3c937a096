const TESTS = "\\.(test|fixture)\\.ts$";
const ADAPTERS = "^src/channels/(?!(?:inbound|outbound|text)/)([^/]+)/";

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
    {
      name: "built-in-plugins-import-only-the-kit",
      comment: "Users can import all of src/kit.ts, so a built-in can do nothing that their plugins cannot.",
      severity: "error",
      from: { path: "^src/plugins/([^/]+)/", pathNot: TESTS },
      to: { path: "^src/", pathNot: ["^src/plugins/$1/", "^src/kit\\.ts$"] },
    },
    {
      name: "kit-does-not-import-the-engine",
      severity: "error",
      from: { path: "^src/kit\\.ts$" },
      to: { path: "^src/", pathNot: "^src/(core|lib|models)/" },
    },
    only("engine", ["core", "lib", "session"]),
    only("runtime", ["core", "lib", "session", "engine"]),
    only("protocols", ["core", "lib", "http"]),
    only("server", ["core", "lib", "http", "protocols", "channels"]),
    {
      name: "channels-imports-point-toward-core",
      severity: "error",
      from: { path: "^src/channels/", pathNot: [TESTS, ADAPTERS] },
      to: { path: "^src/", pathNot: "^src/(channels|core|lib|http|protocols)/" },
    },
    {
      name: "built-in-adapters-import-nothing-private",
      comment: "Users can import all of define.ts and kit.ts. The helpers in shared/ are held to the same rule.",
      severity: "error",
      from: { path: ADAPTERS, pathNot: TESTS },
      to: { path: "^src/", pathNot: ["^src/channels/($1|shared)/", "^src/channels/define\\.ts$", "^src/kit\\.ts$"] },
    },
    {
      name: "adapters-load-only-when-named",
      severity: "error",
      from: { path: "^src/", pathNot: [TESTS, ADAPTERS] },
      to: { path: ADAPTERS, dynamic: false },
    },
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
    { name: "no-cycles", severity: "error", from: { path: "^src/" }, to: { circular: true } },
    { name: "no-utils", severity: "error", from: {}, to: { path: "^src.*/utils?[/.]" } },
  ],
  options: { parser: "swc", doNotFollow: { path: "node_modules" }, exclude: { path: "^dist/" } },
};
