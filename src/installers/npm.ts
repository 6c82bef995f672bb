import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { labelOf } from "../evidence/host.ts";
import { KitError, withLastOutput } from "../system/errors.ts";
import { writeJson } from "../system/files.ts";
import { jsonIn } from "../system/values.ts";
import { type Installer, pathsNamedIn, runInstall, textOf, variablesLike, variablesNamedIn } from "./run.ts";

export interface Npm extends Installer {
  /** The default registry and each scope's, by npm's names for them. */
  registries: Record<string, string>;
  /** Where the project's and the global packages are. */
  installed: string[];
  cache: string;
}

/** Not what an enclosing `npm run` or `npx` exports about its own command. */
export const NPM_VARIABLES = /^npm_config_(?!(local_prefix|workspaces?|allow_scripts|package|call)$)/i;

const configuration = z.looseObject({
  userconfig: z.string(),
  globalconfig: z.string(),
  prefix: z.string(),
  cache: z.string(),
  cafile: z.string().nullish(),
});
const npmError = z.object({ error: z.object({ code: z.string().optional(), summary: z.string() }) });

/** npm as it is configured in `project`, for use in any other folder. */
export async function npmOf(project = process.cwd()): Promise<Npm> {
  // In a workspace's package npm takes the root's configuration, but refuses to list it.
  const root = await ask(project, ["prefix"]);
  const listed = configuration.parse(JSON.parse(await ask(root, ["config", "list", "--json"])));
  const { userconfig, globalconfig, prefix, cache, cafile } = listed;
  // npm reads a project's file only in that project. Within one file too, the later line wins.
  const joined = textOf([userconfig, join(root, ".npmrc")]);
  const variables = variablesLike(NPM_VARIABLES);
  const whole = [textOf([globalconfig]), joined, ...Object.values(variables)].join("\n");
  const certificates = whole.split("\n").filter((line) => /^[^;#=]*(ca|cert|key)file\s*=/.test(line));
  return {
    registries: Object.fromEntries(
      Object.entries(listed).flatMap(([key, value]) => (/^(@.*:)?registry$/.test(key) ? [[key, String(value)]] : [])),
    ),
    installed: [join(root, "node_modules"), join(prefix, "bin"), join(prefix, "lib/node_modules")],
    cache,
    reads: [globalconfig, ...(cafile ? [cafile] : []), ...pathsNamedIn(certificates.join("\n"))],
    environment(temporary) {
      writeFileSync(join(temporary, "npmrc"), joined, { mode: 0o600 });
      return {
        ...variablesNamedIn(whole),
        ...variablesLike(/^(?!npm_config_(userconfig|cache)$)/i, variables),
        npm_config_userconfig: join(temporary, "npmrc"),
        npm_config_globalconfig: globalconfig,
        npm_config_prefix: prefix,
        npm_config_cafile: cafile ?? undefined,
        npm_config_cache: join(temporary, "npm"),
        npm_config_update_notifier: "false",
      };
    },
  };
}

/** Runs npm, in `folder` if it is to write, with no package's scripts. So it may use the user's own cache. */
export async function runNpm(
  name: string,
  args: string[],
  folder?: string,
  env?: NodeJS.ProcessEnv,
): ReturnType<typeof runInstall> {
  const npm = await npmOf();
  const flags = ["--prefix", folder ?? ".", "--cache", npm.cache, "--ignore-scripts", "--no-audit", "--no-fund"];
  return runInstall(npm, { name, file: "npm", args: [...flags, ...args], cwd: folder, env }, "runs-no-code");
}

/** The name, version and engines of the release that a version or a tag names, if there is one. */
export async function viewPackage(name: string, wanted: string): Promise<unknown> {
  if (!/^[\w.+-]+$/.test(wanted)) return undefined;
  const args = ["view", "--json", "--loglevel=silent", `${name}@${wanted}`, "name", "version", "engines"];
  const { code, description, output } = await runNpm("npm", args);
  // Node may print a warning around it.
  const answer = jsonIn(/^[[{]$.*^[\]}]$/ms.exec(output.lines().join("\n"))?.[0] ?? "");
  if (code === 0) return Array.isArray(answer) ? answer.at(-1) : answer;
  const failure = npmError.safeParse(answer).data?.error;
  if (failure?.code === "E404") return undefined;
  throw new KitError(
    `npm could not look up ${labelOf({ name, version: wanted })}: ${failure?.summary ?? `it ${description}`}`,
  );
}

/** Installs one package into an empty folder. */
export async function installPackage(
  name: string,
  spec: string,
  folder: string,
  env?: NodeJS.ProcessEnv,
): Promise<void> {
  writeJson(join(folder, "package.json"), { private: true });
  const { code, description, output } = await runNpm(name, ["install", "--include=optional", spec], folder, env);
  if (code !== 0) throw new KitError(withLastOutput(`${name} ${description}.`, output.tail()));
}

/** Without `--force`, npm answers nothing in a project whose `devEngines` names another tool. */
async function ask(cwd: string, args: string[]): Promise<string> {
  // It has a hundred modules, and a run on folders asks npm nothing.
  const { execa } = await import("execa");
  const answer = await execa("npm", [...args, "--force", "--no-update-notifier", "--loglevel=error"], {
    cwd,
    reject: false,
  });
  if (!answer.failed) return answer.stdout;
  throw new KitError(`npm could not read its configuration in ${cwd}: ${answer.stderr || answer.shortMessage}`);
}
