import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "@playwright/test";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/** Keeps the browser from calling home. */
export const browserArguments = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
];

export function locateBrowser(): string | undefined {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const candidates = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.DISPATCH_PROBE_BROWSER || [...candidates, chromium.executablePath()].find(existsSync);
}

export function findBrowser(): string {
  const found = locateBrowser();
  if (!found) throw new Error(`None of ${NAMES.join(", ")} is on PATH. Install one, or set DISPATCH_PROBE_BROWSER.`);
  return found;
}
