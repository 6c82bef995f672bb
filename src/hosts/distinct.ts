import { UsageError } from "../system/errors.ts";
import type { Plugin } from "./host.ts";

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
