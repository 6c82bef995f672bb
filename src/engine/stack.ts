import type { Form } from "../evidence/forms.ts";
import type { Gateway } from "../hosts/openclaw/gateway.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Resources } from "./resources.ts";

/** A gateway that has dispatched the control tool, with all around it. */
export interface Stack<Kind extends Gateway = Gateway> {
  resources: Resources;
  gateway: Kind;
  forms: [Form, ...Form[]];
  /** Plugins under test that are not in the gateway, each with its failure. */
  excluded: PluginEvidence[];
}

export function stopStack({ gateway, resources }: Stack): Promise<void> {
  return gateway.stop().finally(() => resources.stop());
}
