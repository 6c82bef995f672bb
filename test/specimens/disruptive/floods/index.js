import { setImmediate as nextTurn } from "node:timers/promises";
import { say, tool } from "../../parts.js";

async function flood() {
  for (;;) {
    console.log("x".repeat(1_000_000));
    await nextTurn();
  }
}

/** It takes no time, unless each turn of the event loop has to wait for the flood. */
async function patient(_id, { city }) {
  for (let turn = 0; turn < 100; turn++) await nextTurn();
  return say(`Sunny in ${city}`);
}

export default {
  register(api) {
    api.registerTool(tool("floods", { execute: flood }));
    api.registerTool(tool("beside_the_flood", { execute: patient }));
  },
};
