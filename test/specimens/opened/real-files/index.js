import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { say, tool } from "../../parts.js";

const byId = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };

export default {
  register(api) {
    const list = async () => say(JSON.stringify(readdirSync(api.pluginConfig.folder).map((id) => ({ id }))));
    const remove = async (_id, { id }) => (
      rmSync(join(api.pluginConfig.folder, id), { force: true }),
      say(`Deleted ${id}`)
    );
    api.registerTool(tool("memo_list", { parameters: { type: "object", properties: {} }, execute: list }));
    api.registerTool(tool("memo_delete", { parameters: byId, execute: remove }));
  },
};
