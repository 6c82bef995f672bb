import { basename } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The first two need different hosts, so that on an empty cache no release is installed twice. */
const LONGEST_GATEWAY_FILES = [
  "tutorial",
  "gptme",
  "app",
  "containment",
  "init",
  "playwright-ways",
  "upgrade",
  "gate",
  "agents",
  "stand-in",
  "specimens",
];

/** A long file that starts last leaves the other worker idle, and a fresh checkout has no times to go by. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const sorted = await super.sort(files);
    const longest = LONGEST_GATEWAY_FILES.flatMap((name) =>
      sorted.filter(({ project, moduleId }) => project.name === "gateway" && basename(moduleId, ".test.ts") === name),
    );
    return [...new Set([...longest, ...sorted])];
  }
}

export default defineConfig({
  test: {
    maxWorkers: "100%",
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/unit/**/*.test.ts"],
          testTimeout: 60_000,
          hookTimeout: 60_000,
          // Loading the kit anew for each file takes as long as all the tests.
          isolate: false,
        },
      },
      { test: { name: "process", include: ["test/process/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 60_000 } },
      {
        test: {
          name: "browser",
          include: ["test/browser/**/*.test.ts"],
          globalSetup: "test/browser/install-browser.ts",
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: "gateway",
          include: ["test/gateway/**/*.test.ts"],
          // A first run also installs the host.
          testTimeout: 900_000,
          hookTimeout: 900_000,
          sequence: { groupOrder: 1 },
          maxWorkers: 2,
        },
      },
    ],
  },
});
