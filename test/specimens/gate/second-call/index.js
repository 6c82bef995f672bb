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
let asker, place;

export default function register(api) {
  const add = (name, parameters, execute) =>
    api.registerTool(tool(name, { ...(parameters && { parameters }), execute }));

  api.registerTool(
    (context) => {
      asker = context.sessionKey;
      return tool("whose", { execute: async (_id, { city }) => say(`${city} for ${asker}`) });
    },
    { name: "whose" },
  );
  add("slow", undefined, async (_id, { city }) => {
    place = city;
    await pause(20);
    return say(`Sunny in ${place}`);
  });

  add("unit", takes({ unit: { enum: ["celsius", "fahrenheit", "kelvin"] } }), async (_id, { unit }) => {
    if (unit === "kelvin") throw new Error("That is not supported");
    return say(`20 degrees ${unit}`);
  });
  add("diary", takes({ action: { enum: ["read", "write"] }, line: text }, ["action"]), async (_id, params) =>
    say(params.action === "read" ? "Empty" : `Wrote ${params.line.trim()}`),
  );

  add("station_add", undefined, async (_id, { city }) => {
    const id = crypto.randomUUID();
    stations.set(id.toUpperCase(), city);
    return say(JSON.stringify({ id }));
  });
  add("station_get", takes({ id: text }), async (_id, { id }) => {
    if (!stations.has(id)) throw new Error(`There is no station ${id}`);
    return say(stations.get(id));
  });
  add("pin_add", takes({ text }), async (_id, params) => {
    const id = `pin${pins.size + 1}`;
    pins.set(id, { text: params.text });
    return say(JSON.stringify({ id }));
  });
  add("pin_update", takes({ id: text, text }), async (_id, params) => {
    if (!pins.has(params.id)) throw new Error(`There is no pin ${params.id}`);
    Object.assign({ ...pins.get(params.id) }, { text: params.text });
    return say(`Changed to ${params.text}`);
  });
  add("pin_get", takes({ id: text }), async (_id, { id }) => {
    if (!pins.has(id)) throw new Error(`There is no pin ${id}`);
    return say(pins.get(id).text);
  });

  add("order", undefined, async (_id, { city }) => {
    await post("/orders", { city });
    return say("Ordered");
  });
  add("refund", undefined, async (_id, { city }) => {
    const refund = await post("/refund", { city });
    if (!refund.ok) throw new Error(`The shop answered ${refund.status}`);
    return say(`Refunded ${(await refund.json()).amount}`);
  });
  add("price", undefined, async (_id, { city }) => {
    const price = await post("/refunds", { city });
    if (!price.ok) throw new Error(`The shop answered ${price.status}`);
    return say(`It costs ${(await price.json()).cost}`);
  });
  add("tag", undefined, async (_id, { city }) => {
    const where = { city };
    // oxlint-disable-next-line typescript/no-base-to-string -- the fault that this specimen shows
    const tagged = await post("/orders", { city: "in " + where });
    if (!tagged.ok) throw new Error(`The shop answered ${tagged.status}`);
    return say("Tagged");
  });

  add("history", takes({}), async () => say(rows.join()));
  add("map", takes({}), async () => ({
    content: [
      { type: "text", text: "A map" },
      { type: "image", url: "https://maps.example/1.png" },
    ],
  }));
}
