import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { say, tool } from "../../parts.js";

export default {
  register(api) {
    const cities = [];
    let timer;
    const forecasts = () => (globalThis.specimenForecasts ??= new Map());
    api.registerService({
      id: "refresher",
      start: () => void (timer = setInterval(() => forecasts().clear(), 60_000)),
      stop: () => clearInterval(timer),
    });
    const forecast = (city) => say(`${city}: ${forecasts().get(city) ?? "sunny"}`);
    api.registerTool(tool("from_global", { execute: async (_id, { city }) => forecast(city) }));
    api.registerTool(
      tool("remembers", {
        execute: async (_id, { city }) =>
          say(cities.includes(city) ? "Known already." : `${city} is number ${cities.push(city)}.`),
      }),
    );
    api.registerTool(
      tool("writes_once", {
        execute: async (_id, { city }) =>
          writeFile(join(tmpdir(), "specimen-city"), city, { flag: "wx" }).then(
            () => say("Saved it."),
            () => say(`There is a file for ${city}.`),
          ),
      }),
    );
  },
};
