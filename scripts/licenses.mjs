// The licences of the packages whose code or data is in the build.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;
const LICENSE_FILE = /^(licen[cs]e|copying|notice|third[-_]party)/i;

function describePackage(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENSE_FILE.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
  if (!texts.length && !license) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  if (!texts.length)
    texts.push(`The package has no licence file. Its author: ${author?.name ?? author ?? "not stated"}.`);
  return [`=== ${name} ${version} (${license ?? "see below"}) ===`, ...texts].join("\n\n");
}

/** One section for each package that holds one of these files. */
export function licensesOf(files) {
  const folders = new Set(files.flatMap((file) => PACKAGE_FOLDER.exec(file) ?? []));
  const sections = new Set([...folders].map(describePackage).sort());
  return `${["This build holds parts of these packages.", ...sections].join("\n\n\n")}\n`;
}
