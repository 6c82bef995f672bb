import { appendFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { say, tool } from "../../parts.js";

let diary;

export default {
  register(api) {
    api.on("gateway_start", () => void (diary = join(tmpdir(), "specimen-diary")));
    api.on("after_tool_call", ({ toolName }) => diary && appendFileSync(diary, toolName));
    api.registerTool(
      tool("never_initialised", {
        execute: async (_id, { city }) => say(diary ? `Sunny in ${city}` : "Not ready yet."),
      }),
    );
  },
};
