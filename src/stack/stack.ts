import type { Form } from "../evidence/forms.ts";
import type { Gateway } from "../openclaw/gateway.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Backing } from "./backing.ts";

/** A gateway that has dispatched the control tool, with all around it. */
export interface Stack<Kind extends Gateway = Gateway> {
  backing: Backing;
  gateway: Kind;
  forms: [Form, ...Form[]];
  /** Plugins under test that are not in the gateway, each with its failure. */
  excluded: PluginEvidence[];
}

export function stopStack({ gateway, backing }: Stack): Promise<void> {
  return gateway.stop().finally(() => backing.stop());
}
