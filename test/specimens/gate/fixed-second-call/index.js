import { setTimeout as pause } from "node:timers/promises";
import { say, tool } from "../../parts.js";

const text = { type: "string" };
const takes = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const post = (path, body) =>
  fetch(`https://api.shop.example/v1${path}`, {
    method: "POST",
    headers: { authorization: "Bearer the-shop's-own-key", "content-type": "application/json" },
    body: JSON.stringify(body),
  });
const [stations, pins, rows] = [new Map(), new Map(), Array(20_000).fill("Sunny")];

export default function register(api) {
  const add = (name, parameters, execute) =>
    api.registerTool(tool(name, { ...(parameters && { parameters }), execute }));

  api.registerTool(
    (context) => {
      const asker = context.sessionKey;
      return tool("fixed_whose", { execute: async (_id, { city }) => say(`${city} for ${asker}`) });
    },
    { name: "fixed_whose" },
  );
  add("fixed_slow", undefined, async (_id, { city }) => {
    const place = city;
    await pause(20);
    return say(`Sunny in ${place}`);
  });

  add("fixed_unit", takes({ unit: { enum: ["celsius", "fahrenheit"] } }), async (_id, { unit }) => {
    if (unit === "kelvin") throw new Error("That is not supported");
    return say(`20 degrees ${unit}`);
  });
  add("fixed_diary", takes({ action: { enum: ["read", "write"] }, line: text }, ["action"]), async (_id, params) =>
    say(params.action === "read" ? "Empty" : `Wrote ${params.line?.trim() ?? "nothing"}`),
  );

  add("fixed_station_add", undefined, async (_id, { city }) => {
    const id = crypto.randomUUID();
    stations.set(id, city);
    return say(JSON.stringify({ id }));
  });
  add("fixed_station_get", takes({ id: text }), async (_id, { id }) => {
    if (!stations.has(id)) throw new Error(`There is no station ${id}`);
    return say(stations.get(id));
  });
  add("fixed_pin_add", takes({ text }), async (_id, params) => {
    const id = `pin${pins.size + 1}`;
    pins.set(id, { text: params.text });
    return say(JSON.stringify({ id }));
  });
  add("fixed_pin_update", takes({ id: text, text }), async (_id, params) => {
    if (!pins.has(params.id)) throw new Error(`There is no pin ${params.id}`);
    Object.assign(pins.get(params.id), { text: params.text });
    return say(`Changed to ${params.text}`);
  });
  add("fixed_pin_get", takes({ id: text }), async (_id, { id }) => {
    if (!pins.has(id)) throw new Error(`There is no pin ${id}`);
    return say(pins.get(id).text);
  });

  add("fixed_order", undefined, async (_id, { city }) => {
    const answer = await post("/orders", { city });
    if (!answer.ok) throw new Error(`The shop answered ${answer.status}`);
    return say("Ordered");
  });
  add("fixed_refund", undefined, async (_id, { city }) => {
    const refund = await post("/refunds", { city });
    if (!refund.ok) throw new Error(`The shop answered ${refund.status}`);
    return say(`Refunded ${(await refund.json()).amount}`);
  });
  add("fixed_price", undefined, async (_id, { city }) => {
    const price = await post("/refunds", { city });
    if (!price.ok) throw new Error(`The shop answered ${price.status}`);
    return say(`It costs ${(await price.json()).amount}`);
  });
  add("fixed_tag", undefined, async (_id, { city }) => {
    const where = { city };
    const tagged = await post("/orders", { city: "in " + where.city });
    if (!tagged.ok) throw new Error(`The shop answered ${tagged.status}`);
    return say("Tagged");
  });

  add("fixed_history", takes({}), async () => say(rows.slice(0, 50).join()));
  add("fixed_map", takes({}), async () => ({
    content: [{ type: "text", text: "A map" }],
  }));
}
