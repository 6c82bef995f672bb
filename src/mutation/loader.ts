import { isDeepStrictEqual } from "node:util";
import type { Driver } from "../engine/driver.ts";
import type { Mutating } from "../hosts/extras.ts";
import { KitError } from "../system/errors.ts";
import { quoted } from "../system/values.ts";
import type { LoadKind, Mutant } from "./mutant.ts";

export function mutantsOf({ session, facts }: Driver): Mutating {
  if (!session.mutants) throw new KitError(`${facts.label} takes no mutants as it runs here.`);
  return session.mutants;
}

/** Makes the session run copies of the plugins with just these mutants of their manifests and registrations. */
export async function loadMutants(stack: Driver, mutants: Mutant[]): Promise<void> {
  const wanted = stack.plan.plugins.map((plugin) => {
    const toolsOf = (kind: LoadKind): string[] =>
      mutants.filter((mutant) => mutant.plugin === plugin.id && mutant.kind === kind).map(({ tool }) => tool);
    return mutantsOf(stack).apply(plugin, {
      undeclared: toolsOf("name-undeclared"),
      unregistered: toolsOf("registration-dropped"),
    });
  });
  await stack.renew(wanted.filter((plugin, index) => !isDeepStrictEqual(plugin, stack.plugins[index])));
  if (stack.excluded.length > 0)
    throw new KitError(`The gateway did not start again with ${quoted(stack.excluded.map(({ id }) => id))}.`);
}
