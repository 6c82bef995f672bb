import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { Hono } from "hono";
import { listen } from "../src/system/http.ts";
import { builtFile } from "../src/system/package.ts";
import { writePlugins } from "./plugins.ts";
import { expectAll } from "./workloads.ts";

/** Seconds for the second `check` of an unchanged package, which a registry on loopback serves. */
export async function measureSecondCheck(scratch: string): Promise<number> {
  const cwd = mkdtempSync(join(scratch, "package-"));
  const [folder = ""] = writePlugins(join(cwd, "source"), 1, 20);
  const { stdout: file } = await execa("npm", ["pack", "--loglevel=error", folder], { cwd });
  const app = new Hono()
    .get("/p0.tgz", (c) => c.body(readFileSync(join(cwd, file))))
    .get("/p0", (c) => {
      const release = { name: "p0", version: "1.0.0", dist: { tarball: `${c.req.url}.tgz` } };
      return c.json({ name: "p0", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": release } });
    });
  const registry = await listen(app);
  const env = { npm_config_registry: registry.url };
  const check = (): Promise<{ stdout: string; durationMs: number }> =>
    execa(process.execPath, [builtFile("cli/main.js"), "check", "p0@1.0.0"], { cwd, env });
  try {
    await check();
    const { stdout, durationMs } = await check();
    expectAll(20, stdout);
    return durationMs / 1000;
  } finally {
    await registry.stop();
  }
}
