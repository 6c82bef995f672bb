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

await build({
  entryPoints: ["src/hosts/openclaw/recorder/index.ts"],
  outfile: "dist/recorder/index.js",
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
});
copyFileSync("src/hosts/openclaw/recorder/openclaw.plugin.json", "dist/recorder/openclaw.plugin.json");
const recorder = {
  name: "dispatch-probe-recorder",
  version: kit.version,
  license: kit.license,
  type: "module",
  dependencies: { pg: kit.dependencies.pg },
  openclaw: { extensions: ["./index.js"] },
};
writeFileSync("dist/recorder/package.json", `${JSON.stringify(recorder, null, 2)}\n`);
