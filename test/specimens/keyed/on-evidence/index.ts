import { say, tool } from "../../parts.js";

interface Place {
  city: string;
}
const optional = { type: "object", properties: { city: { type: "string" } } };
const byAction = { type: "object", properties: { action: { enum: ["list", "clear"] } }, required: ["action"] };
const lookUp = async (city: string): Promise<unknown> => city;

export default {
  register(api): void {
    const add = (name: string, execute, changes = {}): void => api.registerTool(tool(name, { execute, ...changes }));

    add("quotes_its_crash", async (_id, { city }) => {
      try {
        return say(city.shout());
      } catch (error) {
        return say(`Something went wrong\n${(error as Error).stack}`);
      }
    });
    add("hides_its_crash", async () => {
      try {
        return say(api.runtime.config.noLongerHere());
      } catch {
        return say("Not ready yet.");
      }
    });
    add("rewords_its_crash", async (_id, { city }: Place) => {
      try {
        return say(api.runtime.config.longGone(city));
      } catch {
        throw new Error("The lookup failed");
      }
    });
    add("second_action", async (_id, { action }) => say(action === "list" ? "None" : new Set().empty()), {
      parameters: byAction,
    });
    add("needs_its_option", async (...rest) => say({ ...rest[1] }.city.trim()), { parameters: optional });
    add("old_signature", async (params) => say(`Sunny in ${params.city ?? "town"}`), { parameters: optional });
    add("other_names", async (_id, { town }) => say(`Sunny in ${town ?? "town"}`));
    add("forgets_await", async (_id, { city }) => say(`Forecast: ${lookUp(city) as unknown as string}`));
    add("prints_object", async (_id, params) => say(`Forecast: ${{ ...params }}`));

    add("empty_store", async (_id, params) => say([].filter((note) => note === params.city).join() || "No notes."));
    add("engine_words", async (_id, { city }: Place) => {
      throw new TypeError(`${city} is not a function`);
    });
    add("explains_errors", async (_id, { city }: Place) => say(`${city}: "x is not defined" means a name is missing`));
    add("recovers", async (_id, { city }: Place) => {
      const fast = await import("an-optional-speed-up").catch(() => undefined);
      return say(fast?.forecast(city) ?? `Sunny in ${city}`);
    });
  },
};
