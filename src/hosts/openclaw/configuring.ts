import type { Configuring } from "../session.ts";
import { isConnected } from "./client.ts";
import type { GatewaySetup } from "./config.ts";
import { gatewaySurface } from "./forms.ts";
import type { Gateway } from "./gateway.ts";
import { RELOAD_FAILED } from "./log.ts";
import { policyRevision } from "./operator/sections.ts";
import type { ControlAnswer } from "./recorder/protocol.ts";
import { waitForOpenClawStable } from "./stable.ts";

export function configuring(gateway: Gateway): Configuring {
  return {
    async change(setup: Omit<GatewaySetup, "surface">) {
      const { revision, setup: before } = gateway;
      await gateway.write({ ...setup, surface: before.surface });
      return gateway.revision !== revision || setup.operator !== before.operator;
    },

    /** Switches the gateway to a form's surface, unless a turn can pick that for itself. */
    async prepareFor(form) {
      const surface = gatewaySurface(gateway.traits, form, gateway.setup.surface);
      if (surface === gateway.setup.surface) return false;
      await gateway.write({ ...gateway.setup, surface });
      return true;
    },

    refusal: () => gateway.log().find((line) => RELOAD_FAILED.test(line)),

    untilStable: (options) => waitForOpenClawStable(gateway, options),

    /** The gateway stays ready while it applies a change, and some releases run a turn for any agent id. */
    async whyPending(control) {
      const { setup, revision } = gateway;
      if (!(await isConnected(gateway))) return "It was not connected.";
      const result = await control(`${gateway.modelOf("openai/direct") ? "openai" : "ollama"}/${setup.surface}`);
      if ("problem" in result) return result.problem;
      const { agentName, revisions, agents } = result.answer as unknown as ControlAnswer;
      const hasArrived =
        (!setup.operator || agentName === policyRevision(setup.operator)) &&
        revisions.every((seen) => seen === revision) &&
        Object.keys(setup.agents).every((id) => agents.includes(id));
      return hasArrived ? undefined : "Turns still run on the old config.";
    },
  };
}
