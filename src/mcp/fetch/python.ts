import { existsSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ancestry } from "../../system/paths.ts";
import { PYTHON_VARIABLES, pythonInstaller } from "../../installers/python.ts";
import { type Installer, runInstall, textOf, variablesLike } from "../../installers/run.ts";
import type { Plan, Request } from "./plan.ts";

const STUB = `import glob, importlib.metadata, os, shlex, shutil, sys
here, programs = os.path.dirname(__file__), os.path.dirname(sys.executable)
# A package that was given by its address has a program of its own name.
given = [found.name for found in importlib.metadata.distributions() if sys.argv[1:] and found.read_text("direct_url.json")]
program = [name for name in given if shutil.which(name, path=programs)][:1]
with open(f"{here}/start", "w") as start:
    print(shlex.join(["export", f"PATH={programs}:{os.environ['PATH']}", f"VIRTUAL_ENV={sys.prefix}"]), file=start)
    print("cd", shlex.quote(os.getcwd()), "&& exec", shlex.join(program), '"$@"', file=start)
for part in ["logs", "uv/simple-*", "uv/wheels-*", "uv/flat-index-*"]:
    for path in glob.glob(f"{glob.escape(here)}/cache/{part}"):
        shutil.rmtree(path)
# uv removes an environment that it has made for one command.
os.rename(f"{here}/cache", f"{here}/kept")
`;

/** `packageOption` names the package to run a program of. `uv run` has none, since it runs in a project. */
export async function withPython(request: Request, packageOption?: string): Promise<Plan> {
  const { command, verb, cwd, env, target } = request;
  const installer = pythonInstaller();
  const { options, program, args, valueOf } = await readLauncherLine(installer, request);
  const optionsLike = (name: RegExp): string[] => options.filter(([given]) => name.test(given)).flat();
  const placed = (path: string): string => resolve(cwd, valueOf("--directory") ?? ".", path);
  const isModule = optionsLike(/^(-m|--module)$/).length > 0;
  const isScript = !isModule && (/\.pyw?$/.test(program) || optionsLike(/^(-s|--script)$/).length > 0);
  // A script may list its dependencies in a comment, which the stub then has too.
  const needs = isScript && /^# \/\/\/ script\r?$(\r?\n#.*)+/m.exec(textOf([placed(program)]))?.[0];
  const stub = join(target, "stub.py");
  writeFileSync(stub, `${needs || ""}\n\n${STUB}`);

  const passed = optionsLike(/^(?!(-m|--module|-n|--no-cache)$|--env-file|--cache-dir|--project)/);
  const named = [program, ...passed].map((word) => placed(word.replace(/^-[\w-]+=/, "")));
  let [fetch, start] = [[stub], [...(isModule ? ["python", "-m"] : isScript ? ["python"] : []), program]];
  if (!packageOption) {
    // uv looks for a script's project around that script, where the stub is not.
    const around = isScript ? ancestry(placed(program)).find((path) => existsSync(join(path, "pyproject.toml"))) : ".";
    const project = placed(valueOf("--project") ?? around ?? ".");
    named.push(project);
    // Only `--isolated` keeps uv from writing the project's `.venv` and lock file.
    fetch = ["--isolated", ...(verb.some((word) => word.startsWith("--project")) ? [] : ["--project", project]), stub];
  } else if (valueOf(packageOption)) {
    fetch = ["python", stub];
  } else if (!isScript) {
    start = /^\w[\w.-]*(?=$|[@[=<>!~ ])/.exec(program)?.slice(0, 1) ?? [];
    fetch = [packageOption, program, "python", stub, ...(start.length > 0 ? [] : ["by-address"])];
  }

  // Those variables are for the server, and not for what is built on the way.
  const envFiles = optionsLike(/^--env-file/);
  const uv = [join(dirname(command), "uv"), "run", "--no-project", "--no-config", ...envFiles, "--"];
  const cache = join(target, "cache");
  const places = { PIPX_HOME: cache, UV_CACHE_DIR: join(cache, "uv"), UV_TOOL_DIR: join(target, "tools") };
  return {
    installer,
    args: [...verb, ...passed, ...fetch],
    env: { ...variablesLike(PYTHON_VARIABLES, env), ...places, UV_NO_CACHE: undefined },
    start: [...(envFiles.length > 0 ? uv : []), ...start, ...args],
    installed: [installer.managedPythons],
    named,
  };
}

interface LauncherLine {
  /** Those after the launcher's own command, each with its value if that is a word of its own. */
  options: [name: string, ...value: string[]][];
  program: string;
  args: string[];
  valueOf: (option: string) => string | undefined;
}

/** Tells a launcher's options from the program that it is to run. Its own help says which of them take a value. */
async function readLauncherLine(installer: Installer, { command, verb, words, cwd }: Request): Promise<LauncherLine> {
  // Any program of a plugin's may have a launcher's name.
  const asking = { name: command, file: command, args: [...verb, "--help"], cwd };
  const help = await runInstall(installer, asking, { reads: [], writes: [] });
  const valued = help.output
    .lines()
    .map((line) => /^ {2,6}(-\S.*?)(?: {2}|$)/.exec(line)?.[1] ?? "")
    .filter((usage) => / [<{A-Z]/.test(usage))
    .flatMap((usage) => usage.match(/(?<=^| )-[\w-]+/g) ?? []);
  const options: LauncherLine["options"] = [];
  const rest = [...words];
  while (rest[0]?.startsWith("-")) {
    const name = rest.shift() ?? "";
    if (name === "--") break;
    options.push([name, ...rest.splice(0, valued.includes(name) ? 1 : 0)]);
  }
  const [program = "", ...args] = rest;
  const all = [...verb, ...options.flat()].flatMap((word) => (word.startsWith("--") ? word.split(/=(.*)/s, 2) : word));
  return {
    options,
    program,
    args,
    valueOf: (option) => (all.includes(option) ? all[all.indexOf(option) + 1] : undefined),
  };
}
