import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { placeInPrompt } from "../../../src/hosts/openclaw/handlers/skills.ts";
import { scratchFolder } from "../scratch.ts";

test("of two plugins with a skill of one name, only the one that the host's link leads to has it in the prompt", () => {
  const path = "skills/notes/SKILL.md";
  const root = realpathSync(scratchFolder({ [`first/${path}`]: "", [`second/${path}`]: "" }));
  const [home, allFolders] = [join(root, "home"), ["first", "second"].map((name) => join(root, name))];
  mkdirSync(join(home, ".openclaw/plugin-skills"), { recursive: true });
  symlinkSync(join(root, "first/skills/notes"), join(home, ".openclaw/plugin-skills/notes"));
  const prompt = "<skill><name>notes</name><location>~/.openclaw/plugin-skills/notes/SKILL.md</location></skill>";

  const places = allFolders.map((folder) =>
    placeInPrompt({ name: "notes", path }, prompt, { folder, home, allFolders }),
  );

  expect(places).toEqual(["own", "another's"]);
});
