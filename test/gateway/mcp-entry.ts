import { join } from "node:path";
import { specimens } from "./project.ts";

/** The entry of a specimen server, which notes its starts and writes in the project's folder. */
export const stdio = (project, name, env = {}) => ({
  command: process.execPath,
  args: [join(specimens, "mcp/stdio.js"), name],
  env: { TRACES: project.root, ...env },
});
