import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { afterAll } from "vitest";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
export const specimens = join(checkout, "test/specimens");

const made: string[] = [];
afterAll(() => made.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A user's project outside the checkout, with a temp folder of its own in which leftovers would show. */
export function newProject(files = {}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "user-")));
  made.push(base);
  const [root, temp] = [join(base, "my project"), join(base, "tmp")];
  for (const folder of [root, temp]) mkdirSync(folder);

  const run = (file, args, env = {}) =>
    execa(file, args, {
      cwd: root,
      reject: false,
      all: true,
      env: { TMPDIR: temp, NO_COLOR: "1", FORCE_COLOR: undefined, DISPATCH_PROBE_STABLE_SECONDS: "0", ...env },
    });
  const project = {
    root,
    temp,
    run,
    cli: (args, env = {}) => run(process.execPath, [join(checkout, "dist/cli/main.js"), ...args], env),
    playwright: (args = [], env = {}) =>
      run(process.execPath, ["node_modules/@playwright/test/cli.js", "test", ...args], env),
    read: (path) => readFileSync(join(root, path), "utf8"),
    report: () => JSON.parse(project.read("dispatch-report/report.json")),
    write: (path, text) => {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    },
    edit(path, change) {
      const edited = change(project.read(path));
      if (edited === project.read(path)) throw new Error(`The edit left ${path} as it was.`);
      project.write(path, edited);
    },
    editJson: (path, change) => project.edit(path, (text) => JSON.stringify(change(JSON.parse(text)), null, 2)),
    copy: (from, to) => cpSync(from, join(root, to), { recursive: true }),
    remove: (path) => rmSync(join(root, path), { recursive: true }),
    /** Processes are told by a path of this project in their environment, and take their ports with them. */
    async leftovers() {
      const { stdout } = await execa("ps", ["axeww", "-o", "command"]);
      const processes = stdout
        .split("\n")
        .filter((line) => line.includes(base))
        .map((line) => line.slice(0, 100));
      return [...processes, ...readdirSync(temp).filter((name) => name.startsWith("dispatch-probe"))];
    },
  };
  for (const [path, text] of Object.entries(files)) project.write(path, text);
  return project;
}

/** Lets a project import the kit and Playwright, with no install. Playwright would compile a kit that is only linked. */
export function linkKit(project) {
  const kit = "node_modules/dispatch-probe";
  for (const path of ["package.json", "dist"]) project.copy(join(checkout, path), join(kit, path));
  symlinkSync(join(checkout, "node_modules"), join(project.root, kit, "node_modules"));
  symlinkSync(join(checkout, "node_modules/@playwright"), join(project.root, "node_modules/@playwright"));
  return project;
}

/** This repository's plugins and suites, as a project that may be sabotaged. */
export function copyOfRepository() {
  const project = newProject();
  for (const path of ["package.json", "dist", "plugins", "e2e", "playwright.config.ts", "dispatch-probe.config.ts"]) {
    project.copy(join(checkout, path), path);
  }
  symlinkSync(join(checkout, "node_modules"), join(project.root, "node_modules"));
  return project;
}

export function pluginIn(report, id, run = 0) {
  return report.runs[run].plugins.find((plugin) => plugin.id === id);
}

export const findingOn = (plugin, name) => plugin.findings.find(({ tool }) => tool === name);

/**
 * A plugin's verdicts and codes, as `{ tool: "verdict code …" }`, with handlers under names such as "hook agent_end".
 * Findings on the whole plugin stand under "*".
 */
export function judgementOf({ tools, handlers = [], findings }) {
  const rows = [...tools, ...handlers.map((handler) => ({ ...handler, name: `${handler.kind} ${handler.name}` }))];
  const codesOf = (name) =>
    findings
      .filter(({ tool, handler }) => (handler ? `${handler.kind} ${handler.name}` : tool) === name)
      .map(({ code, severity }) => (severity === "error" ? code : `(${code})`));
  const whole = codesOf(undefined);
  return {
    ...(whole.length > 0 ? { "*": whole.join(" ") } : {}),
    ...Object.fromEntries(rows.map(({ name, verdict }) => [name, [verdict, ...codesOf(name)].join(" ")])),
  };
}

export function contentsOf(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).map(
    (entry) => [join(entry.parentPath, entry.name), entry.isFile()] as const,
  );
  return Object.fromEntries(
    files.map(([path, isFile]) => [path, isFile ? readFileSync(path, "base64") : existsSync(path)]),
  );
}
