import { say, tool } from "../../parts.js";

const takes = (name) => ({ type: "object", properties: { [name]: { type: "string" } }, required: [name] });

export default {
  register(api) {
    const notes = (globalThis.specimenNotes ??= new Map());
    const existing = (id) => {
      if (!notes.has(id)) throw new Error(`There is no note ${id}`);
      return id;
    };
    const add = (name, parameter, run) =>
      api.registerTool(tool(name, { parameters: takes(parameter), execute: async (_id, params) => say(run(params)) }));
    add("note_delete", "id", ({ id }) => (notes.delete(existing(id)), `Deleted ${id}`));
    add("note_get", "id", ({ id }) => `${id}: ${notes.get(existing(id))}`);
    add("note_create", "text", ({ text }) => {
      const id = `n${notes.size + 1}`;
      notes.set(id, text);
      return JSON.stringify({ id, text });
    });
    api.on("before_tool_call", ({ toolName }) =>
      toolName === "note_delete"
        ? { requireApproval: { title: "Delete a note", description: "It is gone then." } }
        : undefined,
    );
  },
};
