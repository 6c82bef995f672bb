import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { basename } from "node:path";
import threads from "node:worker_threads";
import { isObject, type JsonObject } from "../../system/values.ts";
import { options, report, reportChange } from "./channel.ts";
import { targetOf, workBehind, workNow } from "./copies.ts";
import { PRELOAD_VARIABLE, type PreloadOptions, type Work } from "./events.ts";
import { callerFrame, isHostOrNode } from "./frames.ts";
import { patch } from "./patch.ts";
import { hasMadeUpVariables } from "./variables.ts";

/** What a start is changed to: another command line, or more variables. */
interface Ruling {
  argv?: [string, ...string[]];
  variables?: Record<string, string>;
}

const SHELLS = /^(ba|z|da)?sh$/;
const PRELOAD_FLAG = `--import=${new URL("preload.js", import.meta.url).href}`;

/**
 * A plugin on made-up settings, and a confined call, start no program but Node, since nothing guards the others. A Node
 * child of any plugin gets the guards, whatever environment it is given.
 */
export function guardPrograms(): void {
  patch(
    childProcess.ChildProcess.prototype,
    "spawn",
    (spawn) =>
      function (this: unknown, given) {
        const { file, args, envPairs } = given as { file: string; args: string[]; envPairs: string[] };
        const { argv, variables = {} } = rule(file, args.slice(1));
        const pairs = [
          ...envPairs.filter((pair) => !((pair.split("=")[0] ?? "") in variables)),
          ...Object.entries(variables).map((pair) => pair.join("=")),
        ];
        return spawn.call(this, { ...(given as object), file: argv?.[0] ?? file, args: argv ?? args, envPairs: pairs });
      },
  );

  const { spawnSync, execFileSync } = childProcess;
  for (const [name, runInstead] of Object.entries({ spawnSync, execFileSync, execSync: execFileSync })) {
    patch(childProcess, name, (run) => (...args) => {
      const [file, list] = [String(args[0]), args.find(Array.isArray)?.map(String) ?? []];
      const choices: JsonObject = args.find(isObject) ?? {};
      const inShell = name === "execSync" || Boolean(choices.shell);
      const { argv, variables } = inShell ? rule("sh", ["-c", file]) : rule(file, list);
      if (argv) return runInstead(argv[0], argv.slice(1), { ...choices, shell: false });
      if (!variables) return run(...args);
      return run(file, list, { ...choices, env: { ...((choices.env as object) ?? process.env), ...variables } });
    });
  }
  guardWorkers();
  syncBuiltinESMExports();
}

/** A worker thread runs the preload anew, and has no way to tell whose it is. */
function guardWorkers(): void {
  threads.Worker = new Proxy(threads.Worker, {
    construct(target, args, derived) {
      const [work, caller] = [workNow(), callerFrame()];
      const isPlugins = work && caller && !isHostOrNode(caller);
      threads.setEnvironmentData(PRELOAD_VARIABLE, isPlugins ? optionsForChild(work) : options);
      return Reflect.construct(target, args, derived) as object;
    },
  });
}

function optionsForChild(work: Work | undefined): PreloadOptions {
  const confinement = work?.call?.confined ? { allowedHosts: [], claims: [] } : {};
  return { ...options, ...confinement, onlyNode: !work || isRestricted(work) };
}

function rule(file: string, args: string[]): Ruling {
  const work = workNow() ?? workBehind(new Error());
  // Without its broker the host starts a plugin's commands itself, as on macOS, where this guard sees whose they are.
  if (!work && args.some((arg) => /spawn-broker\/\w+\.m?js$/.test(arg))) return refusal("the spawn broker");
  if (!work && !options.onlyNode) return {};

  if (file === process.execPath || basename(file) === "node")
    return { variables: { NODE_OPTIONS: PRELOAD_FLAG, [PRELOAD_VARIABLE]: JSON.stringify(optionsForChild(work)) } };
  if (work && !isRestricted(work)) {
    reportChange("", { kind: "reached-outside", instance: work.instance });
    return {};
  }
  const command = SHELLS.test(basename(file)) && args[0]?.endsWith("c") ? args[1]?.trim().split(/\s/)[0] : undefined;
  const program = basename(command ?? file);
  if (work?.handler) work.handler.wasStopped = true;
  if (work?.call) report({ kind: "blocked-program", run: work.call.run, program });
  return refusal(program);
}

function isRestricted({ instance, call }: Work): boolean {
  return Boolean(call?.confined || targetOf(instance)?.hasMadeUpConfig || hasMadeUpVariables(instance));
}

/** A program that fails, since an `error` event that the plugin does not listen to would end the gateway. */
function refusal(program: string): Ruling {
  const script = 'console.error("dispatch-probe did not start " + process.argv[1]); process.exit(126);';
  return { argv: [process.execPath, "-e", script, "--", program] };
}
