export const say = (text) => ({ content: [{ type: "text", text }] });

/** A healthy tool with one required parameter, `city`, unless `changes` says otherwise. */
export const tool = (name, changes = {}) => ({
  name,
  description: `The ${name} specimen`,
  parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
  execute: async (_id, { city }) => say(`Sunny in ${city}`),
  ...changes,
});
