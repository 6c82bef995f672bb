import { proveChange } from "../engine/change.ts";
import type { Stack } from "../engine/stack.ts";
import type { Mutating, OwnedSession } from "../hosts/session.ts";
import { bootForSuite, type Suite } from "../playwright/start.ts";
import { KitError } from "../system/errors.ts";
import { step } from "../system/progress.ts";
import { quoted } from "../system/values.ts";
import type { LoadKind, Mutant } from "./mutant.ts";

export function mutantsOf({ session }: Stack): Mutating {
  const { mutants } = session as Partial<OwnedSession>;
  if (!mutants) throw new KitError("mutate needs a gateway that the kit has started itself.");
  return mutants;
}

/**
 * Makes the session run copies of the plugins with just these mutants of their manifests and registrations.
 * `lost` says that an earlier round has left the session unusable.
 */
export async function loadMutants({ stack, plugins }: Suite, mutants: Mutant[], lost: boolean): Promise<void> {
  const { session, resources } = stack;
  const mutating = mutantsOf(stack);
  const wanted = plugins.map((plugin) => {
    const toolsOf = (kind: LoadKind): string[] =>
      mutants.filter((mutant) => mutant.plugin === plugin.id && mutant.kind === kind).map(({ tool }) => tool);
    return mutating.apply(plugin, {
      undeclared: toolsOf("name-undeclared"),
      unregistered: toolsOf("registration-dropped"),
    });
  });
  const isUsable = !lost && !(session as OwnedSession).hasEnded();
  if (isUsable && mutating.holds(wanted)) return;

  const { load } = mutating;
  if (isUsable && load) {
    return step("Reloading the plugins", async () => {
      await load(wanted);
      await proveChange(stack);
    });
  }
  await session.stop();
  Object.assign(stack, await bootForSuite(resources, wanted, session.setup));
  if (stack.excluded.length > 0)
    throw new KitError(`The gateway did not start again with ${quoted(stack.excluded.map(({ id }) => id))}.`);
}
