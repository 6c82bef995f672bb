import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Forms } from "../hosts/host.ts";
import type { Session } from "../hosts/session.ts";
import type { Resources } from "./resources.ts";

/** A session that has dispatched the control tool, with all around it. */
export interface Stack<Kind extends Session = Session> {
  resources: Resources;
  session: Kind;
  forms: Forms;
  /** Plugins under test that are not in the session, each with its failure. */
  excluded: PluginEvidence[];
}

export function stopStack({ session, resources }: Stack): Promise<void> {
  return session.stop().finally(() => resources.stop());
}
