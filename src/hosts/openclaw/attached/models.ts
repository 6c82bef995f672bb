import { type Form, type ModelApi, partsOf, surfaceForms } from "../../../evidence/forms.ts";
import { MODEL_NAME } from "../../../model/server.ts";
import { CODE_MODEL, WIRE_APIS } from "../config.ts";
import type { Description } from "../recorder/protocol.ts";

/** The gateway's name for fake-Ollama's model in each form. Only these get turns, so that no probe reaches a real model. */
export function scriptedModels(models: Description["models"]): Partial<Record<Form, string>> {
  const find = (api: ModelApi, codeMode: boolean): string | undefined =>
    models.find(
      (model) =>
        [MODEL_NAME, CODE_MODEL].includes(model.id) && model.api === WIRE_APIS[api] && model.codeMode === codeMode,
    )?.name;
  return Object.fromEntries(
    surfaceForms.map((form) => [form, find(partsOf(form).api, partsOf(form).surface === "code-mode")]),
  );
}
