import { OwnedGateway } from "../hosts/openclaw/owned-gateway.ts";
import { withoutDeclarations, withoutRegistrations } from "../hosts/openclaw/plugins/mutated.ts";
import type { PluginSource } from "../hosts/openclaw/plugins/source.ts";
import { bootForSuite, type Suite } from "../playwright/start.ts";
import { proveChange } from "../engine/change.ts";
import { KitError } from "../system/errors.ts";
import { step } from "../system/progress.ts";
import { quoted } from "../system/values.ts";
import { actsAtLoad, type Mutant } from "./mutant.ts";

/**
 * Makes the gateway run copies of the plugins with just these mutants of their manifests and registrations.
 * `lost` says that an earlier round has left the gateway unusable.
 */
export async function loadMutants({ stack, plugins }: Suite, mutants: Mutant[], lost: boolean): Promise<void> {
  const { gateway, resources } = stack;
  if (!(gateway instanceof OwnedGateway)) throw new KitError("mutate needs a gateway that the kit has started itself.");
  const wanted = plugins.map((source) => mutated(source, mutants.filter(actsAtLoad)));
  const copyOf = (source: PluginSource): OwnedGateway["staged"][number] | undefined =>
    gateway.staged.find((staged) => fingerprint(staged.source) === fingerprint(source));
  const isUsable = !lost && !gateway.process.ending();
  if (isUsable && wanted.every(copyOf)) return;

  if (isUsable && gateway.release.reloadsPlugins) {
    gateway.staged = wanted.map((source) => copyOf(source) ?? gateway.stage(source));
    return step("Reloading the plugins", async () => {
      await gateway.write(gateway.setup);
      await proveChange(stack);
    });
  }
  await gateway.stop();
  Object.assign(stack, await bootForSuite(resources, wanted, gateway.setup));
  if (stack.excluded.length > 0)
    throw new KitError(`The gateway did not start again with ${quoted(stack.excluded.map(({ id }) => id))}.`);
}

function mutated(source: PluginSource, mutants: Mutant[]): PluginSource {
  const toolsOf = (kind: Mutant["kind"]): string[] =>
    mutants.filter((mutant) => mutant.plugin === source.id && mutant.kind === kind).map(({ tool }) => tool);
  const undeclared = toolsOf("name-undeclared");
  const declared = undeclared.length > 0 ? withoutDeclarations(source, undeclared) : source;
  return withoutRegistrations(declared, toolsOf("registration-dropped"));
}

function fingerprint({ id, manifest, withheldTools = [] }: PluginSource): string {
  return JSON.stringify([id, manifest?.text, withheldTools]);
}
