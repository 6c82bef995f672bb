export interface Model {
  url: string;
  name: string;
}

/** The first model of an Ollama server that can call tools. */
export async function discoverModel(url: string): Promise<Model> {
  const { models } = (await (await fetch(`${url}/api/tags`)).json()) as { models: { name: string }[] };
  for (const { name } of models) {
    const shown = await fetch(`${url}/api/show`, { method: "POST", body: JSON.stringify({ model: name }) });
    const { capabilities } = (await shown.json()) as { capabilities: string[] };
    if (capabilities.includes("tools")) return { url, name };
  }
  throw new Error(`No model at ${url} can call tools.`);
}

/** What a user reads in place of the gateway's own words. */
export function sentenceFor(failure: string): string {
  if (/rate.?limit/i.test(failure)) return "The assistant is busy. Try again in a minute.";
  // The gateway also calls a stream that breaks off a time-out.
  if (/timed? ?out/i.test(failure)) return "The assistant did not finish its answer. Try again.";
  return "The assistant could not answer. Try again.";
}
