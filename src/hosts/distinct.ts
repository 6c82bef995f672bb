import { UsageError } from "../system/errors.ts";
import type { Plugin } from "./plugin.ts";

/** The same folder counts once. Two folders with one id cannot share a session. */
export function distinct<Kind extends Plugin>(plugins: Kind[]): Kind[] {
  const result = [...new Map(plugins.map((plugin) => [plugin.folder, plugin])).values()];
  for (const plugin of result) {
    const twin = result.find(({ id }) => id === plugin.id);
    if (twin !== plugin)
      throw new UsageError(`Two plugins have the id "${plugin.id}": ${twin?.folder} and ${plugin.folder}.`);
  }
  return result;
}

/** Of servers with one name the first counts, as on the host. One that has a plugin's id gets another in reports. */
export function besideOthers<Kind extends Plugin>(servers: Kind[], others: Plugin[]): Kind[] {
  return servers
    .filter((server) => [...others, ...servers].find(({ folder }) => folder === server.folder) === server)
    .map((server) => (others.some(({ id }) => id === server.id) ? { ...server, id: `${server.id} (mcp)` } : server));
}
