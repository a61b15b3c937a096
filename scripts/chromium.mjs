// Starts the machine's own Chromium or Chrome, for the console's tests, benchmark and screenshot.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome.exe"];
const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));

export const chromiumPath = [
  process.env.CHROMIUM,
  ...onPath,
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
].find((path) => path && existsSync(path));

export function launchChromium() {
  if (!chromiumPath) throw new Error("No Chromium or Chrome was found. Install one, or set CHROMIUM to its path.");
  return chromium.launch({
    executablePath: chromiumPath,
    args: ["--disable-gpu", "--disable-quic", "--font-render-hinting=none"],
  });
}
