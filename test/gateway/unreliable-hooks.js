// The entry of a copy of the real recorder. The host's real hooks reach it as the file at HOOK_FAULT says.
import { readFileSync } from "node:fs";
import recorder from "./recorder.js";

const LATE_MS = 1500;
const held = [];
const later = (fire) => setTimeout(() => fire(), LATE_MS);

const deliveries = {
  none: (fire) => fire(),
  twice: (fire) => [fire(), fire()],
  "again in the next turn": (fire) => [fire(), held.push(fire)],
  "twice, under two ids": (fire) => [fire(), fire({ runId: "another" })],
  late: (fire) => later(fire),
  "out of order": (fire, hook) => (hook === "before_tool_call" ? later(fire) : fire()),
  never() {},
};

export default {
  ...recorder,
  register(api) {
    const on = (hook, handler, options) => {
      const unreliable = (event, context) => {
        const fault = readFileSync(process.env.HOOK_FAULT, "utf8");
        if (fault === "none") for (const fire of held.splice(0)) fire();
        deliveries[fault]((changes) => handler({ ...event, ...changes }, context), hook);
      };
      api.on(hook, unreliable, options);
    };
    recorder.register(new Proxy({}, { get: (_blank, key) => (key === "on" ? on : api[key]) }));
  },
};
