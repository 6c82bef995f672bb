import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { basename } from "node:path";
import { RESOLVER_VARIABLES } from "../../confinement/policy.ts";
import { isObject, type JsonObject } from "../../system/values.ts";
import { options, reportDenial } from "./channel.ts";
import { workBehind, workNow } from "./copies.ts";
import { isUnderTest, optionsForDescendant, withNodeOption } from "./descendants.ts";
import { PRELOAD_VARIABLE } from "./events.ts";
import { patch } from "./patch.ts";

/** What a start is changed to: another command line, or more variables. */
interface Ruling {
  argv?: [string, ...string[]];
  variables?: Record<string, string>;
}

const SHELLS = /^(ba|z|da)?sh$/;
const PRELOAD_FLAG = `--import=${new URL("preload.js", import.meta.url).href}`;

/**
 * Where the kernel leaves the network open, refuses the programs that are not allowed. Every other program of the code
 * under test gets the guards' variables, whatever environment it is given, since a script may go on to start Node.
 */
export function guardPrograms(): void {
  patch(childProcess.ChildProcess.prototype, "spawn", (spawn, self, [given]) => {
    const { file, args, envPairs } = given as { file: string; args: string[]; envPairs: string[] };
    const nodeOptions = envPairs.find((pair) => pair.startsWith("NODE_OPTIONS="))?.replace(/^\w+=/, "");
    const { argv, variables = {} } = rule(file, args.slice(1), nodeOptions);
    const pairs = [
      ...envPairs.filter((pair) => !((pair.split("=")[0] ?? "") in variables)),
      ...Object.entries(variables).map((pair) => pair.join("=")),
    ];
    return spawn.call(self, { ...(given as object), file: argv?.[0] ?? file, args: argv ?? args, envPairs: pairs });
  });

  const { spawnSync, execFileSync } = childProcess;
  for (const [name, runInstead] of Object.entries({ spawnSync, execFileSync, execSync: execFileSync })) {
    patch(childProcess, name, (run, _self, args) => {
      // Node throws over these, and so must the plugin's call.
      if (typeof args[0] !== "string" || (name !== "execSync" && typeof (args[1] ?? {}) !== "object"))
        return run(...args);
      const [file, list] = [args[0], args.find(Array.isArray)?.map(String) ?? []];
      const choices: JsonObject = args.find(isObject) ?? {};
      const inShell = name === "execSync" || Boolean(choices.shell);
      const env = (choices.env ?? process.env) as NodeJS.ProcessEnv;
      const { argv, variables } = inShell
        ? rule("sh", ["-c", file], env.NODE_OPTIONS)
        : rule(file, list, env.NODE_OPTIONS);
      if (argv) return runInstead(argv[0], argv.slice(1), { ...choices, shell: false });
      if (!variables) return run(...args);
      const guarded = { ...choices, env: { ...env, ...variables } };
      return name === "execSync" ? run(file, guarded) : run(file, list, guarded);
    });
  }
  syncBuiltinESMExports();
}

function rule(file: string, args: string[], nodeOptions: string | undefined): Ruling {
  const work = workNow() ?? workBehind(new Error());
  const { allowedPrograms } = options;
  // Without its broker the host starts a plugin's commands itself, as on macOS, where this guard sees whose they are.
  if (!work && (allowedPrograms || options.ordersFile) && args.some((arg) => /spawn-broker\/\w+\.m?js$/.test(arg)))
    return refusal("the spawn broker");
  if (!isUnderTest(work)) return {};

  const command = SHELLS.test(basename(file)) && args[0]?.endsWith("c") ? args[1]?.trim().split(/\s/)[0] : undefined;
  const program = basename(command ?? file);
  const isNode = file === process.execPath || basename(file) === "node";
  if (allowedPrograms && !isNode && !allowedPrograms.some((allowed) => basename(allowed) === program)) {
    reportDenial({ act: "start", target: program }, work);
    return refusal(program);
  }
  const NODE_OPTIONS = withNodeOption(nodeOptions, PRELOAD_FLAG);
  const resolver = allowedPrograms ? {} : RESOLVER_VARIABLES;
  return {
    variables: {
      ...resolver,
      ...options.server?.proxyVariables,
      NODE_OPTIONS,
      [PRELOAD_VARIABLE]: JSON.stringify(optionsForDescendant()),
    },
  };
}

/** A program that fails, since an `error` event that the plugin does not listen to would end the gateway. */
function refusal(program: string): Ruling {
  const script = 'console.error("dispatch-probe did not start " + process.argv[1]); process.exit(126);';
  return { argv: [process.execPath, "-e", script, "--", program] };
}
