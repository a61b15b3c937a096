// Records the public API of the built package in api/. With --check it only says whether that is up to date.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";

const root = fileURLToPath(new URL("..", import.meta.url));
const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const scratch = mkdtempSync(join(tmpdir(), "belay-api-"));
const silent = { default: { logLevel: "none" } };

function reportOf(types) {
  const entry = join(root, types);
  const compilerOptions = { module: "nodenext", target: "esnext", types: ["node"], skipLibCheck: true };
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(root, "package.json"),
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: entry,
      newlineKind: "lf",
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      // A type that is only reached through an export is as much a promise as the export.
      apiReport: {
        enabled: true,
        includeForgottenExports: true,
        reportFileName: "report",
        reportFolder: scratch,
        reportTempFolder: scratch,
      },
      messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
    },
  });
  const messageCallback = (message) => {
    message.handled = message.logLevel !== "error";
  };
  if (Extractor.invoke(config, { localBuild: true, messageCallback }).errorCount)
    throw new Error(`${types} has errors.`);
  const [, declarations] = /```ts\n(.*)```/s.exec(readFileSync(join(scratch, "report.api.md"), "utf8"));
  return `${declarations.replace(/^ *\/\/ (@public|\(undocumented\)|\(No @).*\n/gm, "").trim()}\n`;
}

for (const [name, { types }] of Object.entries(exports)) {
  if (!types) continue;
  const file = `api/${name === "." ? "index" : name.slice(2)}.txt`;
  const report = reportOf(types);
  if (!process.argv.includes("--check")) writeFileSync(join(root, file), report);
  else if (readFileSync(join(root, file), "utf8") !== report) {
    console.error(`${file} is out of date. If the change breaks no program, run: npm run api`);
    process.exitCode = 1;
  }
}
rmSync(scratch, { recursive: true });
