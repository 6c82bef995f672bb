import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { isWithin } from "../system/paths.ts";
import { type Installer, pathsNamedIn, textOf, variablesLike } from "./run.ts";

export interface PythonInstaller extends Installer {
  /** Each tool's configuration outside any project, from its files and variables. */
  configuration: { pip: string; uv: string };
  /** The `pip.conf` of the active environment, which pip reads only there. */
  environmentsPipFile: string | undefined;
  /** The Pythons that uv has installed. */
  managedPythons: string;
}

export const PYTHON_VARIABLES = /^(UV_|PIP_|PIPX_DEFAULT_|NETRC$|XDG_CONFIG_(HOME|DIRS)$|PYENV_(ROOT|VERSION)$)/;

/** pip and uv as the user has configured them. Their home is a scratch folder with links to that configuration. */
export function pythonInstaller(): PythonInstaller {
  const home = homedir();
  const { env } = process;
  const config = env.XDG_CONFIG_HOME || join(home, ".config");
  const data = env.XDG_DATA_HOME || join(home, ".local/share");
  const shared = [...(env.XDG_CONFIG_DIRS || "/etc/xdg").split(":"), "/Library/Application Support"];
  const pipFolders = [...shared, config, join(home, "Library/Application Support")].map((path) => join(path, "pip"));
  const pipFiles = ["/etc", ...pipFolders, join(home, ".pip")].map((folder) => join(folder, "pip.conf"));
  const environmentsPipFile = [env.VIRTUAL_ENV, env.CONDA_PREFIX]
    .flatMap((folder) => (folder ? join(folder, "pip.conf") : []))
    .find(existsSync);
  if (environmentsPipFile) pipFiles.push(environmentsPipFile);
  const uvFiles = ["/etc", ...shared, config].map((folder) => join(folder, "uv/uv.toml"));
  const settingsIn = (files: string[], prefix: RegExp, chosen = ""): string =>
    [textOf([...files, chosen]), ...Object.entries(variablesLike(prefix)).map((pair) => pair.join("="))].join("\n");
  const configuration = {
    pip: settingsIn(pipFiles, /^PIP_/, env.PIP_CONFIG_FILE),
    uv: settingsIn(uvFiles, /^UV_/, env.UV_CONFIG_FILE),
  };
  const managedPythons = env.UV_PYTHON_INSTALL_DIR || join(data, "uv/python");
  const credentials = env.UV_CREDENTIALS_DIR || join(data, "uv/credentials");
  const logins = [env.NETRC || join(home, ".netrc"), credentials, join(home, ".gitconfig"), join(config, "git/config")];
  const named = pathsNamedIn(`${configuration.pip}\n${configuration.uv}`);
  const reads = [...pipFiles, ...uvFiles, ...logins, ...named, managedPythons].filter(existsSync);
  return {
    configuration,
    environmentsPipFile,
    managedPythons,
    reads,
    environment(temporary) {
      // A folder comes before what is in it, so nothing is written through a link.
      for (const path of reads.filter((read) => isWithin(home, read)).toSorted()) {
        const link = join(temporary, relative(home, path));
        if (existsSync(link)) continue;
        mkdirSync(dirname(link), { recursive: true });
        symlinkSync(path, link);
      }
      // setuptools would leave its work in the folder of a project that it builds.
      const setuptools = join(temporary, "setuptools.cfg");
      writeFileSync(setuptools, `[egg_info]\negg_base = ${temporary}\n[build]\nbuild_base = ${temporary}/build\n`);
      return {
        ...variablesLike(PYTHON_VARIABLES),
        DIST_EXTRA_CONFIG: setuptools,
        PYTHONDONTWRITEBYTECODE: "1",
        PIP_CACHE_DIR: join(temporary, "pip"),
        UV_CACHE_DIR: join(temporary, "uv"),
        UV_CREDENTIALS_DIR: credentials,
        UV_PYTHON_INSTALL_DIR: managedPythons,
        UV_PYTHON_DOWNLOADS: "manual",
      };
    },
  };
}
