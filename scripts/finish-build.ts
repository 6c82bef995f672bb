// What tsc cannot do: make the command executable, copy the Python tap, and make dist/recorder a plugin package that stands alone.
import { chmodSync, copyFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const kit = JSON.parse(readFileSync("package.json", "utf8")) as {
  version: string;
  license: string;
  dependencies: { pg: string };
};

chmodSync("dist/cli/main.js", 0o755);
cpSync("src/tap/python", "dist/tap/python", { recursive: true, filter: (path) => !/\.ts$|__pycache__/.test(path) });

await buildRecorder("dist/recorder", { pg: kit.dependencies.pg });
// In a gateway of the kit's own it writes to the kit, and the host would copy and load all of pg at each start.
await buildRecorder("dist/recorder-without-pg", {}, { pg: "data:text/javascript,export default undefined" });

async function buildRecorder(folder: string, dependencies: object, alias?: Record<string, string>): Promise<void> {
  await build({
    entryPoints: ["src/hosts/openclaw/recorder/index.ts"],
    outfile: `${folder}/index.js`,
    bundle: true,
    packages: "external",
    alias,
    platform: "node",
    format: "esm",
  });
  copyFileSync("src/hosts/openclaw/recorder/openclaw.plugin.json", `${folder}/openclaw.plugin.json`);
  const recorder = {
    name: "dispatch-probe-recorder",
    version: kit.version,
    license: kit.license,
    type: "module",
    dependencies,
    openclaw: { extensions: ["./index.js"] },
  };
  writeFileSync(`${folder}/package.json`, `${JSON.stringify(recorder, null, 2)}\n`);
}
