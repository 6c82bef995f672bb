import { readFile } from "node:fs/promises";
import { say, tool } from "../../parts.js";

const VIEWS = { "SUN 20.0": { render: () => "Fine" } };

export default {
  register(api) {
    const withForecast = (name, finish) =>
      api.registerTool(
        tool(name, {
          async execute(_id, { city }) {
            const headers = { authorization: `Bearer ${api.pluginConfig.apiKey}` };
            const answer = await (
              await fetch(`https://api.weather.example/v1/forecast?city=${city}`, { headers })
            ).json();
            if (answer.status !== "ready") throw new Error(`The forecast is ${answer.status}`);
            return finish(answer.data.days.map((day) => `${day.sky.toUpperCase()} ${day.high.toFixed(1)}`).join("\n"));
          },
        }),
      );
    withForecast("healthy_forecast", say);
    withForecast("removed_helper", (text) => say(api.runtime.text.wrapLines(text)));
    withForecast("missing_import", async (text) => say((await import("./format.js")).format(text)));
    withForecast("unshipped_file", async (text) =>
      say((await readFile(new URL("header.txt", import.meta.url))) + text),
    );
    withForecast("lost_result", (text) => void say(text));
    withForecast("removed_setting", (text) => say(text + api.runtime.paths.forecasts));
    withForecast("picks_from_table", (text) => say(VIEWS[text].render()));
    withForecast("trips_on_answer", (text) => say(/\d+ mm/.exec(text)[0]));
  },
};
