export const modelApis = ["openai", "ollama"] as const;
export const surfaces = ["direct", "tool-search", "code-mode"] as const;
/** For a host that has one surface and one API, and lets the model write a call as text or make it natively. */
export const formats = ["markdown", "xml", "tool"] as const;
/** Each agent speaks its model's own API. */
const agentForms = [
  "anthropic/direct",
  "anthropic/tool-search",
  "responses/code-mode",
  "responses/tool-search",
  "gemini/direct",
] as const;

export type ModelApi = (typeof modelApis)[number];
export type Surface = (typeof surfaces)[number];
export type Format = (typeof formats)[number];

/** The way by which a call reaches a tool: the model's API and the surface on which the host offers tools, or a format. */
export type Form = `${ModelApi}/${Surface}` | Format | (typeof agentForms)[number];

export const surfaceForms: Form[] = surfaces.flatMap((surface) => modelApis.map((api): Form => `${api}/${surface}`));
export const allForms: Form[] = [...surfaceForms, ...formats, ...agentForms];

/** Of a form of OpenClaw's. In any other, a tool's answer comes as from a direct call. */
export function partsOf(form: Form): { api: ModelApi; surface: Surface } {
  const [api, surface] = (surfaceForms.includes(form) ? form.split("/") : ["openai", "direct"]) as [ModelApi, Surface];
  return { api, surface };
}
