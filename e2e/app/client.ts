import { env } from "./environment.ts";

export const headers = { authorization: `Bearer ${env.APP_TOKEN}` };

/** A request to the app, as its admin. */
export async function api<Answer>(method: string, path: string, body?: object): Promise<Answer> {
  const response = await fetch(env.APP_URL + path, { method, headers, body: body && JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
  return (await response.json()) as Answer;
}
