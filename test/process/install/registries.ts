import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { pythonPrograms } from "../../../scripts/python-programs.ts";
import { scratchFolder } from "../../unit/scratch.ts";

export const TOKEN = "registry-token-4f1c9a";

export interface Registry {
  url: string;
  host: string;
  /** The path of each request. */
  asked: string[];
  close(): void;
}

/** `answers` has a body for each path. With `authorization`, any other request gets a 401. */
async function serve(answers: (url: string) => Record<string, string | Buffer>, authorization?: string) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url ?? "");
    asked.push(path);
    const status = authorization && request.headers.authorization !== authorization ? 401 : bodies[path] ? 200 : 404;
    response.writeHead(status, { "content-type": path.endsWith("/") ? "text/html" : "application/json" });
    response.end(status === 200 ? bodies[path] : "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const bodies = answers(`http://${host}`);
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://${host}`, host, asked, close };
}

type NpmPackage = { name: string; version?: string; files?: Record<string, unknown> } & Record<string, unknown>;

function tarballOf({ files = {}, ...manifest }: NpmPackage): Buffer {
  const all = { "package.json": { version: "1.0.0", ...manifest }, ...files };
  const cwd = scratchFolder(Object.fromEntries(Object.entries(all).map(([path, text]) => [`package/${path}`, text])));
  return execFileSync("tar", ["-cz", "package"], { cwd });
}

export function npmRegistry(packages: NpmPackage[], token?: string): Promise<Registry> {
  const answersOf = (url: string, given: NpmPackage) => {
    const { files: _files, name, version = "1.0.0", ...rest } = given;
    const manifest = { name, version, ...rest, dist: { tarball: `${url}/${name}/-/package.tgz` } };
    return [
      [`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions: { [version]: manifest } })],
      [`/${name}/-/package.tgz`, tarballOf(given)],
    ];
  };
  return serve((url) => Object.fromEntries(packages.flatMap((one) => answersOf(url, one))), token && `Bearer ${token}`);
}

interface Wheel {
  name: string;
  code?: string;
  requires?: string[];
}

/** Its module has `code`, and its program calls that module's `main`. */
export function wheelOf({ name, code = "", requires = [] }: Wheel): [string, Buffer] {
  const module = name.replaceAll("-", "_");
  const info = `${module}-1.0.dist-info`;
  const needs = requires.map((line) => `Requires-Dist: ${line}\n`).join("");
  const cwd = scratchFolder({
    [`${module}.py`]: code,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n${needs}`,
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${info}/entry_points.txt`]: `[console_scripts]\n${name} = ${module}:main\n`,
    [`${info}/RECORD`]: "",
  });
  execFileSync("python3", ["-m", "zipfile", "-c", "wheel", `${module}.py`, info], { cwd });
  return [`${module}-1.0-py3-none-any.whl`, readFileSync(join(cwd, "wheel"))];
}

export function pythonIndex(wheels: Wheel[], password?: string): Promise<Registry> {
  const answers = wheels.flatMap((wheel) => {
    const [file, bytes] = wheelOf(wheel);
    return [
      [`/${wheel.name}/`, `<!DOCTYPE html><a href="/${file}">${file}</a>`],
      [`/${file}`, bytes],
    ];
  });
  return serve(() => Object.fromEntries(answers), password && `Basic ${btoa(`user:${password}`)}`);
}

/** Makes a scratch folder the home until the test ends, and takes away the machine's settings for installers. */
export function asUserWith(files: Record<string, unknown>): string {
  const home = scratchFolder(files);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("PYENV_ROOT", process.env.PYENV_ROOT ?? join(homedir(), ".pyenv"));
  for (const name of Object.keys(process.env)) if (/^(npm_|PIP_|UV_|XDG_)/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv("HOME", home);
  return home;
}

const START = process.cwd();

/** Moves into a scratch project, or into a folder of it, until the test ends. */
export function inProject(files: Record<string, unknown>, folder = "."): string {
  const root = scratchFolder(files);
  process.chdir(join(root, folder));
  onTestFinished(() => process.chdir(START));
  return root;
}

/** A `PATH` with the real uv and pipx. */
export async function pathWithUv(): Promise<string> {
  return [process.env.PATH, await pythonPrograms(["uv==0.14.0", "pipx==1.22.0"])].join(delimiter);
}

export function filesHolding(text: string, folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => readFileSync(file).includes(text));
}
