import { existsSync } from "node:fs";
import { execa } from "execa";
import { locateBrowser } from "../../e2e/shared/browser.ts";

/** Gives a fresh machine a Chromium: Debian's where that can be installed, else Playwright's own. */
export default async function installBrowser() {
  if (locateBrowser()) return;
  const run = execa({ stdio: "inherit", preferLocal: true });
  if (process.getuid?.() === 0 && existsSync("/etc/debian_version") && !existsSync("/etc/lsb-release")) {
    await run`apt-get update -qq`;
    await run({ env: { DEBIAN_FRONTEND: "noninteractive" } })`apt-get install -y -qq chromium`;
  } else {
    await run`playwright install chromium --no-shell`;
  }
}
