import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { folder } from "./folder.ts";
import { linksIn } from "./markdown.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const markdownIn = (path) =>
  readdirSync(join(root, path)).flatMap((name) => (name.endsWith(".md") ? [join(path, name)] : []));
const examples = readdirSync(join(root, "examples")).flatMap((name) => markdownIn(join("examples", name)));
const pages = [...markdownIn("."), ...markdownIn("docs"), ...examples].map((path) => ({
  path,
  text: readFileSync(join(root, path), "utf8"),
}));

/** What `tsc` prints, and its exit code, for these files in a project that has installed the built package. */
function typeCheck(files, options) {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    target: "esnext",
    types: ["node"],
    skipLibCheck: true,
    allowImportingTsExtensions: true,
    ...options,
  };
  const project = folder({
    ...files,
    "package.json": '{ "type": "module" }',
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  });
  mkdirSync(join(project, "node_modules"));
  symlinkSync(root, join(project, "node_modules/belay-harness"));
  for (const name of readdirSync(join(root, "node_modules")))
    symlinkSync(join(root, "node_modules", name), join(project, "node_modules", name));

  const { status, stdout } = spawnSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc")], {
    cwd: project,
    encoding: "utf8",
  });
  return [stdout, status];
}

const lineAt = (text, index) => text.slice(0, index).split("\n").length;

test("every TypeScript sample, and every example, type-checks against the built package", () => {
  const files = {};
  for (const { path, text } of pages) {
    for (const { 1: code, index } of text.matchAll(/^```ts\n(.*?)^```$/gms)) {
      files[`${path}.line-${lineAt(text, index)}.ts`] = `${code}\nexport {};`;
    }
  }
  for (const path of readdirSync(join(root, "examples"), { recursive: true })) {
    if (/(?<!\.test)\.ts$/.test(path))
      files[join("examples", path)] = readFileSync(join(root, "examples", path), "utf8");
  }
  expect(Object.keys(files).length).toBeGreaterThan(20);
  expect(typeCheck(files)).toEqual(["", 0]);
});

test("a snapshot that a program for 0.1.0 builds still type-checks", () => {
  const program = `import type { RemoteSession, SessionSnapshot } from "belay-harness/client";
    declare const session: RemoteSession;
    export let shown: SessionSnapshot = { state: "idle", messages: [], pending: [], values: {}, seq: 0 };
    shown = await session.snapshot();`;
  expect(typeCheck({ "program.ts": program })).toEqual(["", 0]);
});

test("every JSDoc example type-checks against the built package", async () => {
  const exported = new Map();
  for (const entry of ["plugins", "server", "client", "testing", "index"]) {
    const module = entry === "index" ? "belay-harness" : `belay-harness/${entry}`;
    for (const name of Object.keys(await import(join(root, "dist", `${entry}.js`))))
      exported.set(name, `const ${name}: typeof import("${module}").${name};`);
  }
  const files = {
    "names.ts": readFileSync(join(root, "test/example-names.ts"), "utf8"),
    "exports.ts": `declare global { ${[...exported.values()].join("\n")} }`,
  };
  for (const path of readdirSync(join(root, "src"), { recursive: true })) {
    if (!path.endsWith(".ts")) continue;
    const text = readFileSync(join(root, "src", path), "utf8");
    const ownNames = path.startsWith("client") ? "const { admin, agent, client, files, session } = remote;" : "";
    for (const { 1: comment, index } of text.matchAll(/@example\n(.*?)\*\//gs)) {
      // An example may be part of a function's or a loop's body.
      const body = `for (;;) {\n${comment.replace(/^ *\*/gm, "")}}`;
      files[`src/${path}.line-${lineAt(text, index)}.ts`] = `export async function example() { ${ownNames} ${body} }`;
    }
  }
  expect(Object.keys(files).length).toBeGreaterThan(200);
  // A browser's globals, such as `name` and `Plugin`, would clash with the examples' names.
  expect(typeCheck(files, { lib: ["esnext"] })).toEqual(["", 0]);
});

const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");

test("every link between pages leads somewhere", () => {
  const broken = pages.flatMap(({ path, text }) =>
    linksIn(text).flatMap(({ link, file, anchor }) => {
      const target = file ? join(root, dirname(path), file) : join(root, path);
      const headings = () =>
        [...readFileSync(target, "utf8").matchAll(/^#+ (.*)$/gm)].map(([, heading]) => anchorOf(heading));
      return existsSync(target) && (!anchor || headings().includes(anchor)) ? [] : [`${path}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});

const architecture = readFileSync(join(root, "docs/architecture.md"), "utf8");
const quotedIn = (text) => [...text.matchAll(/`([^`\n]+)`/g)].map(([, quoted]) => quoted);

test("every file and folder that the architecture names exists, and it names every folder of src", () => {
  const paths = quotedIn(architecture).filter((quoted) => /^[\w/-]+(\.ts|\/)$/.test(quoted));
  expect(paths.filter((path) => !existsSync(join(root, "src", path)) && !existsSync(join(root, path)))).toEqual([]);
  const folders = readdirSync(join(root, "src"), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => `${name}/`).filter((name) => !paths.includes(name))).toEqual([]);
});

test("every function in the architecture's walk through a turn is defined in the file beside it", () => {
  const steps = [...architecture.matchAll(/^\| \d+ \| `(.+?)` \| (.+?) \|/gm)];
  expect(steps.length).toBeGreaterThan(10);
  const missing = steps.flatMap(([, file, names]) => {
    const source = readFileSync(join(root, "src", file), "utf8");
    return quotedIn(names).filter((name) => !new RegExp(`function\\*? ${name}\\b`).test(source));
  });
  expect(missing).toEqual([]);
});
