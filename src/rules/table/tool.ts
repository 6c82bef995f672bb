import { parametersOf } from "../../evidence/parameters.ts";
import type { RegisteredTool } from "../../evidence/plugin.ts";
import { factoryOf, registeredTool } from "../../evidence/subject.ts";
import { isObject } from "../../system/values.ts";
import { lackedSettings } from "../answer.ts";
import { contradictionIn } from "../contradiction.ts";
import { unsharedIn } from "../copies.ts";
import type { UsedTool } from "../facts.ts";
import { lostInputOf } from "../lost-input.ts";
import { undeclaredReads } from "../parameters.ts";
import { hidingsOf, unmeantRules } from "../reach.ts";
import { doubtOver, type Remarks, rulesOver } from "../rule.ts";
import { flawsOf, type SchemaFlaw, TOOL_NAME } from "../schema-flaws.ts";

export type RegisteredUse = UsedTool & { registered: RegisteredTool };

const used = rulesOver<UsedTool>();
const { error, warning } = rulesOver<RegisteredUse>();

/** For all of a tool's calls together. */
export const toolRules = {
  "service-not-shared/late": used.error(({ plugin, name, use }) => {
    const service = registeredTool(plugin, name)?.registeredBy ?? factoryOf(plugin, name)?.registeredBy;
    const missing = use.findings.get("not-offered");
    return service !== undefined && missing ? { service, stages: missing.stages } : undefined;
  }),
  "service-not-shared/copies": used.error(({ plugin, name }) => unsharedIn(plugin, "tool", name)),
  "arguments-ignored/in-form": used.error(({ plugin, name, use }) =>
    lostInputOf(registeredTool(plugin, name), use, lackedSettings(plugin).length > 0),
  ),
  "host-crashed/call": used.error(
    ({ use: { lateCrash } }) =>
      lateCrash && { detail: lateCrash.detail, forms: [lateCrash.form], ...doubtOver(lateCrash.denials) },
  ),
  "not-offered/by-policy": used.error(({ use: { reaches } }) => {
    const rules = unmeantRules(reaches);
    return (
      rules && {
        hidings: hidingsOf(reaches),
        obstacles: rules.flatMap(({ cause }) => cause ?? []),
        isUnloaded: rules.some(({ unloads }) => unloads),
      }
    );
  }),
};

/** For a tool whose schema gets as far as a provider. */
export const schemaRules = {
  "bad-schema/name": error(({ name, host }) => (TOOL_NAME.test(name) ? undefined : { forms: host.schemaForms })),
  "bad-schema/digit": warning(({ name, host }) => (/^\d/.test(name) ? { forms: host.schemaForms } : undefined)),
  // OpenAI's limit. The finding goes to the first tool beyond it.
  "bad-schema/too-many": warning(({ name, plugin: { registration }, host }) =>
    registration?.tools[128]?.name === name
      ? { amount: registration.tools.length, forms: host.schemaForms }
      : undefined,
  ),
  "bad-schema/unreadable": error(({ registered: { schemaProblem: problem }, host }) =>
    problem ? { problem, forms: host.schemaForms } : undefined,
  ),
  "bad-schema/rejected": error((facts) =>
    flaws(facts).filter(({ isRepaired, isReported }) => !isRepaired && !isReported),
  ),
  "bad-schema/reported": warning((facts) =>
    flaws(facts).filter(({ isRepaired, isReported }) => !isRepaired && isReported),
  ),
  "bad-schema/repaired": warning((facts) =>
    flaws(facts).filter(({ isRepaired, isReported }) => isRepaired && !isReported),
  ),
  "bad-schema/cut": warning(({ registered: { cut } }) => cut),
  "bad-schema/unsatisfiable": error((facts) => contradictions(facts).filter(({ isLoosened }) => !isLoosened)),
  "bad-schema/loosened": warning((facts) => contradictions(facts).filter(({ isLoosened }) => isLoosened)),
};

/** For a tool that was called, and is not broken anyway. */
export const parameterRules = {
  "parameter-undeclared/read": warning(({ registered, use, exempt }) => {
    const names = undeclaredReads(registered, use);
    const isAllowed = exempt?.["parameter-undeclared"] ?? parametersOf(registered.schema).open;
    return names.length > 0 && !isAllowed ? { names } : undefined;
  }),
  "parameter-undeclared/none": warning(({ registered, use, exempt, strictParameters }) => {
    const hasNone = parametersOf(registered.schema).declared.size === 0 && use.reads.size === 0;
    return strictParameters && hasNone && !exempt?.["no-parameters"] ? {} : undefined;
  }),
};

function flaws({ registered, use, host }: RegisteredUse): (SchemaFlaw & Remarks & { isRepaired: boolean })[] {
  const schema = registered.providerSchema ?? registered.schema;
  const remaining = isObject(use.offeredSchema) ? flawsOf(use.offeredSchema) : undefined;
  return (schema ? flawsOf(schema) : []).map(({ isIncomplete, ...each }) => {
    // Paths are not compared: a host that flattens a union moves a flaw without repairing it.
    const isGone = remaining?.every(({ flaw, found }) => flaw !== each.flaw || found !== each.found) ?? false;
    return { ...each, forms: host.schemaForms, isRepaired: isGone || (isIncomplete === true && host.completesSchemas) };
  });
}

function contradictions({ registered: { schema }, use }: RegisteredUse): { why: string; isLoosened: boolean }[] {
  const why = schema && contradictionIn(schema);
  return why ? [{ why, isLoosened: isObject(use.offeredSchema) && !contradictionIn(use.offeredSchema) }] : [];
}
