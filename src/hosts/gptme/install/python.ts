import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { installOf } from "../../../confinement/readable.ts";
import type { Environment } from "../../../settings/environment.ts";
import { KitError } from "../../../system/errors.ts";
import { runProcess } from "../../../system/processes.ts";
import type { Output } from "../../../system/output.ts";
import { pythonInstaller } from "../../../installers/python.ts";
import { REGISTRY_TROUBLE, runInstall, textOf } from "../../../installers/run.ts";

const WANTED = ">=3.10,<3.15";
const CANDIDATES = ["python3", ...[14, 13, 12, 11, 10].map((minor) => `python3.${minor}`)];
const IS_SUITABLE = "import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 15))";
const NETWORK_TROUBLE =
  /connection|timed out|Retrying|dns error|name resolution|certificate|Failed to fetch|HTTP error 5/i;
const NO_SUCH_PACKAGE =
  /No matching distribution|No solution found|ResolutionImpossible|Invalid requirement|Failed to parse/;
const INDEX_SETTING = /^\s*((PIP_|UV_)?(extra[-_]|default_|no[-_])?(index([-_]url)?|find[-_]links)|url)\s*[=:].*/gim;

export interface Choice {
  usesUv: boolean;
  /** Only uv would look in the right index, and it is not on `PATH`. */
  lacksUv: boolean;
  /** What the user's configuration tells that installer of indexes. */
  indexes: string;
}

interface Install {
  /** How messages name it, such as "gptme 0.35.1". */
  name: string;
  args: string[];
  usesUv?: boolean;
  cwd?: string;
  /** What else the installer must see. */
  reads?: string[];
  variables?: NodeJS.ProcessEnv;
  /** The error for when the registry has answered, and has nothing that fits. */
  ifNothingFits?: (output: Output) => Error;
}

export function pythonIn(environmentFolder: string): string {
  return join(environmentFolder, "bin", "python");
}

/** Makes a virtual environment in an empty folder, from `base` or else from a Python that gptme runs on. */
export async function makeEnvironment(
  folder: string,
  { DISPATCH_PROBE_PYTHON }: Environment,
  base?: string,
): Promise<void> {
  const chosen = base ?? DISPATCH_PROBE_PYTHON;
  const python = base ?? (await firstSuitable(chosen ? [chosen] : CANDIDATES));
  const [file, ...args] = (await hasUv())
    ? ["uv", "venv", "--no-project", "--no-python-downloads", "--python", python ?? WANTED, folder]
    : [python, "-m", "venv", ...(base ? ["--without-pip"] : []), folder];
  const made = file && (python || !chosen) ? await runProcess({ name: file, file, args: args as string[] }) : undefined;
  if (made?.code === 0) return;
  throw new KitError(
    `gptme needs Python 3.10 to 3.14 with its venv module, and ${chosen ? `${chosen} is not that` : "there is none on PATH"}. ` +
      `Install one, or name it in DISPATCH_PROBE_PYTHON.${made ? `\n${made.output.tail(5)}` : ""}`,
  );
}

/** uv is the faster, but each of the two is blind to an index that was named only to the other. */
export async function chooseInstaller(demanded?: "pip" | "uv"): Promise<Choice> {
  const { configuration } = pythonInstaller();
  const [pip = "", uv = ""] = [configuration.pip, configuration.uv].map((text) =>
    text.match(INDEX_SETTING)?.join("\n"),
  );
  const only = demanded ?? (pip && !uv ? "pip" : uv && !pip ? "uv" : undefined);
  const usesUv = only !== "pip" && (await hasUv());
  return { usesUv, lacksUv: only === "uv" && !usesUv, indexes: usesUv ? uv : pip };
}

/** Installs into the environment in `folder`. */
export async function installInto(folder: string, install: Install): Promise<void> {
  const { name, usesUv = (await chooseInstaller()).usesUv, cwd = folder, reads = [], variables } = install;
  const [python, log, installer] = [pythonIn(folder), join(folder, "pip.log"), pythonInstaller()];
  const run = ([file = "", ...args]: string[]): ReturnType<typeof runInstall> =>
    runInstall(
      installer,
      { name: file, file, args, cwd, env: variables },
      { reads: [...installOf(python), ...reads], writes: [folder] },
    );
  // The environment's own Python runs pip, since an old pip cannot be pointed at another.
  if (!usesUv && (await runProcess({ name: "pip", file: python, args: ["-Ic", "import pip"] })).code !== 0)
    await run([python, "-Im", "ensurepip"]);
  if (!usesUv && installer.environmentsPipFile) symlinkSync(installer.environmentsPipFile, join(folder, "pip.conf"));
  const uv = ["uv", "pip", "install", "--compile-bytecode", "--python", python];
  const pip = [python, "-Im", "pip", "install", "--disable-pip-version-check", "--no-input", "--no-user", "--log", log];
  const { code, output } = await run([...(usesUv ? uv : pip), ...install.args]);
  // pip tells only its log that an index has refused it.
  const refusals = textOf([log]).match(/Could not fetch URL \S+ (?!404).*/g) ?? [];
  for (const file of [log, join(folder, "pip.conf")]) rmSync(file, { force: true });
  const said = [...output.lines(), ...refusals].join("\n");
  const isTroubled = NETWORK_TROUBLE.test(said) || REGISTRY_TROUBLE.test(said);
  if (install.ifNothingFits && NO_SUCH_PACKAGE.test(said) && !isTroubled) throw install.ifNothingFits(output);
  if (code !== 0) throw new KitError(`${name} could not be installed: ${refusals[0] ?? ""}\n${output.tail()}`);
}

async function hasUv(): Promise<boolean> {
  return (await runProcess({ name: "uv", file: "uv", args: ["--version"] })).code === 0;
}

async function firstSuitable(candidates: string[]): Promise<string | undefined> {
  for (const file of candidates)
    if ((await runProcess({ name: file, file, args: ["-c", IS_SUITABLE] })).code === 0) return file;
  return undefined;
}
