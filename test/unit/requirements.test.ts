import { readdirSync, readFileSync } from "node:fs";
import semver from "semver";
import { expect, onTestFinished, test, vi } from "vitest";
import { findNode } from "../../src/hosts/openclaw/install/node.ts";
import { assertPlaywrightFits } from "../../src/playwright/version.ts";
import { scratchFolder } from "./scratch.ts";

const read = (file) => JSON.parse(readFileSync(new URL(`../../${file}`, import.meta.url), "utf8"));
const { engines, peerDependencies } = read("package.json");

test("every dependency runs on every Node that the kit admits", () => {
  const narrower = Object.entries<{ dev?: boolean; engines?: { node?: string } }>(read("package-lock.json").packages)
    .filter(([, each]) => !each.dev && !semver.subset(engines.node, each.engines?.node ?? "*"))
    .map(([path]) => path);
  expect(narrower).toEqual([]);
});

test("no Node is admitted that lacks zlib.crc32, which the cache needs", () => {
  expect(["21.7.3", "22.1.0"].filter((version) => semver.satisfies(version, engines.node))).toEqual([]);
});

test("npm installs the kit beside an old Playwright, and only a suite asks for a newer one", () => {
  expect(semver.satisfies("1.40.0", peerDependencies["@playwright/test"])).toBe(true);
  expect(() => assertPlaywrightFits("1.65.2")).toThrow(/need @playwright\/test 1\.66 or later.*1\.65\.2/);
  expect(() => assertPlaywrightFits("1.66.0-alpha-1")).not.toThrow();
});

test("on Alpine no Node is downloaded that cannot run there", async () => {
  vi.spyOn(process, "platform", "get").mockReturnValue("linux");
  vi.spyOn(process.report, "getReport").mockReturnValue({ header: {} });
  onTestFinished(() => void vi.restoreAllMocks());
  const cache = scratchFolder();

  await expect(findNode(">=99", "OpenClaw", { DISPATCH_PROBE_CACHE: cache })).rejects.toThrow(/glibc.*Alpine/);
  expect(readdirSync(cache)).toEqual([]);
});
