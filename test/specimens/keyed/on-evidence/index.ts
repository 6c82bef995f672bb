import { say, tool } from "../../parts.js";

interface Place {
  city: string;
}
const optional = { type: "object", properties: { city: { type: "string" } } };
const withDays = {
  type: "object",
  properties: { city: { type: "string" }, days: { type: "string" } },
  required: ["city", "days"],
};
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
    add("one_other_name", async (_id, { city, span }) => say(`Sunny in ${city} for ${span}`), { parameters: withDays });
    add("forgets_await", async (_id, { city }) => say(`Forecast: ${lookUp(city) as unknown as string}`));
    add("prints_object", async (_id, params) => say(`Forecast: ${{ ...params }}`));

    add("empty_store", async (_id, params) => say([].filter((note) => note === params.city).join() || "No notes."));
    add("engine_words", async (_id, { city }: Place) => {
      throw new TypeError(`${city} is not a function`);
    });
    add("explains_errors", async (_id, { city }: Place) => say(`${city}: "x is not defined" means a name is missing`));
    add("only_ever_fails", async (_id, { city }: Place) => {
      try {
        return say(JSON.parse(city).sky);
      } catch {
        return say(`Das Wetter in ${city} ist gerade nicht zu haben.`);
      }
    });
    add("tries_and_declines", async (_id, { city }: Place) => {
      try {
        api.runtime.config.onlyInLaterReleases();
      } catch {
        // Earlier releases do without.
      }
      if (city !== "Oslo") throw new Error("No such city");
      return say("Sunny");
    });
    add("takes_an_override", async (_id, params) => {
      const region = params.region ?? process.env.WEATHER_REGION;
      return say(region ? `Sunny in ${params.city}` : "Which region?");
    });
    add("recovers", async (_id, { city }: Place) => {
      const fast = await import("an-optional-speed-up").catch(() => undefined);
      return say(fast?.forecast(city) ?? `Sunny in ${city}`);
    });
  },
};
