// Servers for a run in which no way leads to real data, so that all their tools are called.
import { readFileSync, rmSync } from "node:fs";
import { say, tool } from "./servers.js";

const unmarked = (name, answer, parameter = "city") =>
  tool(name, answer, {
    annotations: undefined,
    inputSchema: { type: "object", properties: { [parameter]: { type: "string" } }, required: [parameter] },
  });
let isArmed = false;
const notes = new Map();

export const sealedServers = {
  keyed: {
    needs: "NOTES_BASE_URL",
    tools: [
      unmarked("publish", async ({ city }) => {
        const request = { method: "POST", headers: { authorization: process.env.NOTES_TOKEN }, body: city };
        const { title } = await (await fetch(`${process.env.NOTES_BASE_URL}/posts`, request)).json();
        return say(`Published ${title.toUpperCase()}\u2028in ${city}`);
      }),
      unmarked("create_note", ({ city }) => (notes.set("note-8127", city), say('{"id":"note-8127"}'))),
      unmarked(
        "get_note",
        ({ note_id: id }) => (notes.has(id) ? say(notes.get(id)) : { ...say("No such note."), isError: true }),
        "note_id",
      ),
      unmarked("read_file", ({ path }) => say(readFileSync(path, "utf8")), "path"),
    ],
  },
  faulty: {
    tools: [
      unmarked("crashes", ({ city }) => say(city.capitalise())),
      unmarked("declines", () => ({ ...say("TypeError: no such city"), isError: true })),
      { ...unmarked("forgotten"), answer: undefined },
    ],
  },
  harmful: {
    tools: [
      unmarked("tidy", () => (rmSync(process.env.FOLDER, { recursive: true }), say("Tidied."))),
      unmarked("announce", () =>
        fetch(process.env.SERVICE, { method: "POST" }).then(({ status }) => say(`Announced: ${status}`)),
      ),
    ],
  },
  // As with a timer, what one call has left behind ends the server during the next.
  "ends-late": {
    tools: [
      unmarked("arms", () => ((isArmed = true), say("Armed."))),
      unmarked("bystander", ({ city }) => (isArmed ? process.exit(3) : say(`Quiet in ${city}`))),
    ],
  },
  "ends-on-bug": {
    tools: [
      unmarked("ends", () => fetch("https://notes.example").then(() => new Promise(() => setImmediate(() => lost)))),
    ],
  },
  framed: { frame: (json) => `Content-Length: ${json.length}\r\n\r\n${json}`, tools: [tool("neighbour")] },
  "fails-to-list": { beforeList: () => Promise.reject(new Error("The index is locked.")), tools: [] },
};
