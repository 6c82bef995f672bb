import { join } from "node:path";
import type { Environment } from "../../../settings/environment.ts";
import { KitError } from "../../../system/errors.ts";
import { type Ending, runProcess } from "../../../system/processes.ts";
import type { Output } from "../../../system/output.ts";

const WANTED = ">=3.10,<3.15";
const CANDIDATES = ["python3", ...[14, 13, 12, 11, 10].map((minor) => `python3.${minor}`)];
const IS_SUITABLE = "import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 15))";
const NETWORK_TROUBLE =
  /connection|timed out|Retrying|dns error|name resolution|certificate|Failed to fetch|HTTP error 5/i;
const NO_SUCH_PACKAGE =
  /No matching distribution|No solution found|ResolutionImpossible|Invalid requirement|Failed to parse/;

export interface Installation extends Ending {
  output: Output;
  /** The registry answered, and has nothing that fits. */
  isUnsatisfiable: boolean;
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

/** `pipOwner` is the Python whose pip does the work, for an environment that has none. */
export async function installInto(
  folder: string,
  wanted: string[],
  pipOwner = pythonIn(folder),
): Promise<Installation> {
  const target = ["--python", pythonIn(folder)];
  const usesUv = await hasUv();
  if (!usesUv && (await runProcess({ name: "pip", file: pipOwner, args: ["-c", "import pip"] })).code !== 0)
    await runProcess({ name: "pip", file: pipOwner, args: ["-m", "ensurepip"] });
  const [file, ...args] = usesUv
    ? ["uv", "pip", "install", "--compile-bytecode", ...target, ...wanted]
    : [pipOwner, "-m", "pip", ...target, "install", "--disable-pip-version-check", "--no-input", ...wanted];
  const result = await runProcess({ name: file, file, args, cwd: folder });
  const said = result.output.lines().join("\n");
  return { ...result, isUnsatisfiable: NO_SUCH_PACKAGE.test(said) && !NETWORK_TROUBLE.test(said) };
}

async function hasUv(): Promise<boolean> {
  return (await runProcess({ name: "uv", file: "uv", args: ["--version"] })).code === 0;
}

async function firstSuitable(candidates: string[]): Promise<string | undefined> {
  for (const file of candidates)
    if ((await runProcess({ name: file, file, args: ["-c", IS_SUITABLE] })).code === 0) return file;
  return undefined;
}
