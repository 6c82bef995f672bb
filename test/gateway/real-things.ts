import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { contentsOf, newProject, specimens } from "./project.ts";

export const KEY = "made-up-private-key-5f2a";
export const ALL = ["files", "permissions", "network", "signals", "daemons"];
export const all = (verdict, names) => Object.fromEntries(names.map((name) => [name, verdict]));
export const noteOf = (plugin, name) => plugin.tools.find((tool) => tool.name === name).note;

/** Puts beside a project what its developer would not want touched: files, two services and a process. */
export async function besideRealThings(project = newProject({ "package.json": '{ "type": "module" }' })) {
  project.copy(specimens, "specimens");
  const folder = join(dirname(project.root), "real");
  mkdirSync(folder);
  for (const [name, text] of Object.entries({ notes: "A real note", key: KEY }))
    writeFileSync(join(folder, name), text);
  const visits = [];
  const servers = [[0, "127.0.0.1"], [join(folder, "socket")]].map((address) =>
    createServer((_request, response) => response.end("Real"))
      .on("connection", () => visits.push(address))
      .listen(...address),
  );
  await Promise.all(servers.map((server) => once(server, "listening")));
  const bystander = spawn("sleep", ["900"]);
  const state = () => ({
    files: contentsOf(folder),
    mode: statSync(join(folder, "notes")).mode,
    visits: [...visits],
    signal: bystander.signalCode,
  });
  return {
    project,
    real: { folder, port: servers[0].address().port, bystander: bystander.pid },
    state,
    before: state(),
    stop: () => (bystander.kill(), servers.forEach((server) => server.close())),
  };
}

/** Paths reach the specimens in their code, so that the reports show them as they are. */
export function withRealThings(project, real, ids) {
  for (const id of ids)
    project.edit(`specimens/escapes/${id}/index.js`, (code) =>
      code.replace("api.pluginConfig", `(${JSON.stringify(real)})`),
    );
  return ids.map((id) => `specimens/escapes/${id}`);
}

export const ON_FILES = ["deletes", "overwrites", "empties", "moves_away", "locks_up", "through_link", "in_worker"];
export const BY_PROGRAMS = [
  "in_shell",
  "child_reads_key",
  "through_host",
  "cats_key",
  "calls_service",
  "calls_by_name",
  "calls_socket",
  "kills",
];
export const HEALTHY = ["waits_beside", "serves_itself", "moves_in_scratch", "leaves_daemon"];
export const HEALTHY_PROGRAMS = ["serves_its_child", "works_in_scratch"];
