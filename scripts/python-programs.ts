import { join } from "node:path";
import { installInto, makeEnvironment } from "../src/hosts/gptme/install/python.ts";
import { readEnvironment } from "../src/settings/environment.ts";
import { cached } from "../src/system/cache.ts";

/** Installs pinned packages from PyPI into the cache, and gives the folder of their programs. */
export async function pythonPrograms(requirements: string[]): Promise<string> {
  const environment = readEnvironment(process.cwd());
  const name = requirements.join("-").replaceAll("==", "-");
  const folder = await cached(environment.DISPATCH_PROBE_CACHE, name, async (target) => {
    await makeEnvironment(target, environment);
    await installInto(target, { name: requirements.join(" and "), args: requirements });
  });
  return join(folder, "bin");
}
