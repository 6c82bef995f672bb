import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { execa } from "execa";
import { PRELOAD_VARIABLE, TAP } from "../../../src/tap/node/events.ts";
import { TapReader } from "../../../src/tap/node/reader.ts";
import { builtFile } from "../../../src/system/package.ts";

const dependencies = fileURLToPath(new URL("../../../node_modules", import.meta.url));

/** Notes what Node itself is asked to look up or connect to. It is loaded before the guard, and so lies below it. */
const WITNESS = `
  import dns from "node:dns";
  import net from "node:net";
  globalThis.reached = [];
  const { connect } = net.Socket.prototype;
  net.Socket.prototype.connect = function (...args) {
    reached.push(args.flat()[0].host);
    return connect.apply(this, args);
  };
  for (const owner of [dns, dns.promises]) {
    const { lookup } = owner;
    owner.lookup = (name, ...rest) => {
      reached.push(name);
      if (name !== "127.0.0.1") throw new Error("A look-up got past the guard.");
      return lookup(name, ...rest);
    };
  }`;

/**
 * Runs executors, given as code by their names, under the real tap in a Node process. Each is run again for as long as it
 * throws and the stand-in has other answers. Gives each one's runs, and the hosts that Node was asked for.
 */
export async function runTapped(folder, executors, { imports = "", target = {}, options = {} } = {}) {
  const [plugin, eventsFile, ordersFile] = ["plugin", "events.jsonl", "orders.json"].map((name) => join(folder, name));
  for (const path of [plugin, join(folder, "driver")]) mkdirSync(path, { recursive: true });
  const entries = Object.entries(executors).map(([name, code]) => `${name}: async (id, params) => ${String(code)}`);
  writeFileSync(join(folder, "witness.mjs"), WITNESS);
  writeFileSync(
    join(plugin, "index.mjs"),
    `import { createRequire } from "node:module";
    const require = createRequire(${JSON.stringify(`${dependencies}/`)});
    ${imports}
    const executors = {\n${entries.join(",\n")} };
    export default (api) => Object.entries(executors).forEach(([name, execute]) => api.registerTool({ name, execute }));`,
  );
  writeFileSync(
    join(folder, "driver/main.mjs"),
    `import { readFileSync, writeFileSync } from "node:fs";
    const tap = globalThis[Symbol.for("${TAP}")];
    const target = ${JSON.stringify({ instance: "copy", plugin: "plugin", ...target })};
    const tools = [];
    tap.importing(target, ${JSON.stringify(plugin)});
    tap.wrap(target, await import("../plugin/index.mjs"))({ registerTool: (tool) => tools.push(tool) });
    const lastSettled = () => readFileSync(${JSON.stringify(eventsFile)}, "utf8").split("\\n").findLast((line) => line.includes('"settled"'));
    for (const { name, execute } of tools)
      for (let attempt = 0, isDue = true; isDue && attempt < 7; attempt++) {
        const orders = { otherAnswers: attempt > 0 ? [name] : [] };
        writeFileSync(${JSON.stringify(ordersFile)}, JSON.stringify(orders));
        const failed = await execute(name + attempt, { city: "Oslo" }).then(() => false, () => true);
        const { otherAnswers } = JSON.parse(lastSettled());
        isDue = otherAnswers === "in-any-case" || (failed && otherAnswers !== undefined);
      }
    process.stdout.write(JSON.stringify(reached), () => process.exit(0));`,
  );
  const preload = {
    eventsFile,
    ordersFile,
    withTap: true,
    allowedHosts: [],
    writable: [folder],
    allowedPrograms: [],
    standIn: true,
    ...options,
  };
  const preloads = [join(folder, "witness.mjs"), builtFile("tap/node/preload.js")];
  const { stdout } = await execa(
    process.execPath,
    [...preloads.map((file) => `--import=${pathToFileURL(file).href}`), join(folder, "driver/main.mjs")],
    { env: { [PRELOAD_VARIABLE]: JSON.stringify(preload) } },
  );
  const tap = new TapReader(eventsFile);
  const last = (name) => tap.runs().findLast(({ tool }) => tool === name);
  return { tap, last, reached: JSON.parse(stdout) };
}
