import { createRequire } from "node:module";
import semver from "semver";
import { UsageError } from "../system/errors.ts";

/** The kit reads `argv` and `filteredProjects` of Playwright's config. */
const OLDEST = "1.66";

/** The peer range admits any version, since npm would otherwise refuse the kit to someone who only wants `check`. */
export function assertPlaywrightFits(version = installedVersion()): void {
  if (!semver.satisfies(version, `>=${OLDEST}`, { includePrerelease: true }))
    throw new UsageError(
      `The suites of dispatch-probe need @playwright/test ${OLDEST} or later, and this project has ${version}. ` +
        "Run  npm install --save-dev @playwright/test@latest",
    );
}

function installedVersion(): string {
  return (createRequire(import.meta.url)("@playwright/test/package.json") as { version: string }).version;
}
