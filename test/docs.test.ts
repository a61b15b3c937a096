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

test("every TypeScript sample, and every example, type-checks against the built package", () => {
  const files = { "package.json": '{ "type": "module" }' };
  for (const { path, text } of pages) {
    for (const { 1: code, index } of text.matchAll(/^```ts\n(.*?)^```$/gms)) {
      files[`${path}.line-${text.slice(0, index).split("\n").length}.ts`] = `${code}\nexport {};`;
    }
  }
  for (const path of readdirSync(join(root, "examples"), { recursive: true })) {
    if (/(?<!\.test)\.ts$/.test(path))
      files[join("examples", path)] = readFileSync(join(root, "examples", path), "utf8");
  }
  expect(Object.keys(files).length).toBeGreaterThan(20);
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    target: "esnext",
    types: ["node"],
    skipLibCheck: true,
    allowImportingTsExtensions: true,
  };
  const project = folder({ ...files, "tsconfig.json": JSON.stringify({ compilerOptions }) });
  mkdirSync(join(project, "node_modules"));
  symlinkSync(root, join(project, "node_modules/belay-harness"));
  for (const name of readdirSync(join(root, "node_modules")))
    symlinkSync(join(root, "node_modules", name), join(project, "node_modules", name));

  const { status, stdout } = spawnSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc")], {
    cwd: project,
    encoding: "utf8",
  });
  expect([stdout, status]).toEqual(["", 0]);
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
