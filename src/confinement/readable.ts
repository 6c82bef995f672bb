import { closeSync, type Dirent, existsSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { ancestry, isWithin, realPathOf } from "../system/paths.ts";
import { isPythonEnvironment } from "../system/source-files.ts";
import { attempt, unique } from "../system/values.ts";

// What code needs to read in order to run. Nothing here gives away a home folder, or a folder around one.

const SYSTEM = [
  "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /proc /sys /nix /gnu /snap /var/cache/fontconfig /home/linuxbrew",
  "/System/Library /System/Cryptexes /System/Volumes/Preboot /Library /Applications /private/var/db /private/var/select",
].flatMap((line) => line.split(" "));
/** These are often links that lead out of /etc. */
const LINKED_SETTINGS = ["/etc/resolv.conf", "/etc/localtime", "/etc/hosts"];
const PROJECT_MARKS = ["package.json", "node_modules", ".git", "pyproject.toml", "requirements.txt"];
/** Beside a folder of programs there may also be their user's tokens, as in ~/.cargo. */
const BESIDE_PROGRAMS = ["lib", "lib64", "libexec", "include", "ssl", "pyvenv.cfg"];
const MODULES = "node_modules";

export function systemFolders(): string[] {
  const withoutHome = (folder: string): string[] => {
    if (!holdsHome(folder)) return [folder];
    return homes().includes(folder) ? [] : entriesOf(folder).flatMap((entry) => withoutHome(join(folder, entry.name)));
  };
  return [...SYSTEM, ...LINKED_SETTINGS].flatMap((path) => realPathOf(path) ?? []).flatMap(withoutHome);
}

/** The folders of a `PATH`, each with the libraries of its programs. */
export function programFolders(path: string): string[] {
  const folders = path.split(delimiter).filter(isAbsolute);
  // pipx and uv put a link there for each program that they install.
  const links = folders.filter(isPrivate).flatMap((folder) => {
    return entriesOf(folder).flatMap((entry) => (entry.isSymbolicLink() ? join(folder, entry.name) : []));
  });
  const linked = links.flatMap((link) => programChain(link, path, "/")).flatMap(installOf);
  return [...folders.flatMap(withLibraries), ...linked].filter(isNoHome);
}

/** A program's file and then each interpreter that it takes to run it, as far as they are found. */
export function programChain(name: string, path: string, cwd: string): string[] {
  const candidates = name.includes("/")
    ? [resolve(cwd, name)]
    : path.split(delimiter).map((each) => resolve(cwd, each, name));
  const file = candidates.find((each) => isProgram(each));
  if (!file) return [];
  const [, interpreter, wanted] = /^#!\s*(\S+)(?:[ \t]+(?:-\S+[ \t]+)*(\S+))?/.exec(startOf(file)) ?? [];
  const next = interpreter?.endsWith("/env") ? [interpreter, wanted] : [interpreter];
  return [file, ...next.flatMap((each) => (each && each !== name ? programChain(each, path, cwd) : []))];
}

/** What a program was installed with, both where it stands and where its link leads. */
export function installOf(file: string): string[] {
  const real = realPathOf(file) ?? file;
  const folders = unique([dirname(file), dirname(real)]).filter((folder) => /^s?bin$/.test(basename(folder)));
  return [real, ...folders.flatMap(withLibraries), ...modulesAround(real)].filter(isNoHome);
}

/** A file or folder of code, with the project around it and the packages that it can import. */
export function codeAt(path: string, seen = new Set<string>()): string[] {
  const real = realPathOf(path);
  if (!real || seen.has(real)) return [];
  seen.add(real);
  const modules = modulesAround(real);
  const linked = modules.filter((each) => basename(each) === MODULES).flatMap(linkedPackagesIn);
  return [real, ...projectAround(real), ...modules, ...linked.flatMap((each) => codeAt(each, seen))].filter(isNoHome);
}

/** The outermost project that a path is part of, if there is one. */
export function projectAround(path: string): string[] {
  const isProject = (folder: string): boolean => PROJECT_MARKS.some((mark) => existsSync(join(folder, mark)));
  return ancestry(path).filter(isNoHome).filter(isProject).slice(-1);
}

/** What may be read of a path that code names in an import or a link. A stranger's code may name any path. */
export function reachedAt(path: string): string[] {
  const real = realPathOf(path);
  if (!real || holdsHome(real)) return [];
  if (isPackage(real)) return codeAt(real);
  if (isPythonEnvironment(real)) return [real, ...installOf(join(real, "bin", "python"))];
  return !isPrivate(real) || /\.[cm]?[jt]sx?$/.test(real) ? [real, ...modulesAround(real)] : [];
}

/** Whether a real path is in anybody's home. WSL has Windows's under /mnt. */
function isPrivate(path: string): boolean {
  return [...homes(), "/home", "/Users", "/root", "/mnt"].some((home) => home !== "/" && isWithin(home, path));
}

/** Tells later whether these grants cover other paths. One is for a folder itself, and not for another in its place. */
export function coverageOf(granted: string[]): (wanted: string[]) => boolean {
  const identityOf = (path: string): string | undefined =>
    attempt(() => `${statSync(path).ino} ${statSync(path).birthtimeMs}`);
  const identities = new Map(granted.map((path) => [path, identityOf(path)]));
  return (wanted) =>
    wanted.every((path) =>
      ancestry(path).some((each) => identities.has(each) && identities.get(each) === identityOf(each)),
    );
}

/** Where Node looks for packages, and for the type of a file. */
export function modulesAround(path: string): string[] {
  return ancestry(path)
    .flatMap((folder) => [join(folder, MODULES), join(folder, "package.json")])
    .filter((path) => {
      const real = realPathOf(path);
      return real !== undefined && (basename(real) === basename(path) || !isPrivate(real));
    });
}

function linkedPackagesIn(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name.startsWith("@") ? linkedPackagesIn(path) : [];
    const real = (entry.isSymbolicLink() && realPathOf(path)) || "";
    // pnpm's links stay inside the project's own node_modules.
    const isElsewhere = !ancestry(folder).some((each) => isWithin(join(each, MODULES), real));
    return real && isElsewhere && isPackage(real) ? real : [];
  });
}

function withLibraries(folder: string): string[] {
  const prefix = dirname(folder);
  // The shims of pyenv, asdf and their like start a program from somewhere below their parent.
  if (basename(folder) === "shims") return [folder, prefix];
  if (!/^s?bin$/.test(basename(folder))) return [folder];
  const isOfOneProgram = isNoHome(prefix) && !basename(prefix).startsWith(".");
  return [folder, ...[...BESIDE_PROGRAMS, ...(isOfOneProgram ? ["share"] : [])].map((name) => join(prefix, name))];
}

function isProgram(path: string): boolean {
  const stats = attempt(() => statSync(path));
  return Boolean(stats?.isFile() && stats.mode & 0o111);
}

function isPackage(folder: string): boolean {
  return existsSync(join(folder, "package.json"));
}

function homes(): string[] {
  return [homedir(), attempt(() => userInfo().homedir) ?? ""].flatMap((home) => realPathOf(home) ?? []);
}

function holdsHome(folder: string): boolean {
  // In a container, a user with no home has "/" for one.
  return folder === "/" || homes().some((home) => home !== "/" && isWithin(folder, home));
}

function isNoHome(path: string): boolean {
  return !holdsHome(realPathOf(path) ?? path);
}

function entriesOf(folder: string): Dirent[] {
  return attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

function startOf(file: string): string {
  const start = Buffer.alloc(256);
  attempt(() => {
    const descriptor = openSync(file, "r");
    readSync(descriptor, start);
    closeSync(descriptor);
  });
  return start.toString();
}
