import { mkdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import plugin from "../../plugins/pinchy-docs/index.ts";
import manifest from "../../plugins/pinchy-docs/openclaw.plugin.json" with { type: "json" };
import { writeWhole } from "../../src/system/files.ts";
import { hostOf } from "./reference-plugins.ts";
import { scratchFolder } from "./scratch.ts";

let root;
beforeEach(() => {
  root = scratchFolder();
});

const { call, testManifest } = hostOf(plugin, () => ({ folder: join(root, "docs") }));
const write = (path, content) => writeWhole(join(root, path), content);

testManifest(manifest);

test.each(manifest.contracts.tools)("%s names the missing setting", async (tool) => {
  await expect(call(tool, { path: "a.md" }, { config: { folder: undefined } })).rejects.toThrow(
    /not configured.*folder/,
  );
});

test("lists Markdown files at any depth, and no links", async () => {
  write("docs/z.md", "# Last");
  write("docs/a/b/deep.MD", "# Deep");
  write("docs/notes.txt", "# Not Markdown");
  write("private.md", "# Private");
  await symlink("../private.md", join(root, "docs/link.md"));
  await symlink("..", join(root, "docs/up"));
  expect((await call("docs_list", {})).documents).toEqual([
    { path: "a/b/deep.MD", title: "Deep" },
    { path: "z.md", title: "Last" },
  ]);
});

test.each([
  ["intro\n\n## Setup ##\n# Later", "Setup"],
  ["# C#", "C#"],
  ["\uFEFF# Setup\r\ntext", "Setup"],
  ["Setup\r\n=====\r\n", "Setup"],
  ["\uFEFF---\r\n# comment\r\nkey: value\r\n---\r\n# Setup", "Setup"],
  ["````sh\n```\n# comment\n````\n# Setup", "Setup"],
  ["#hashtag\n\n---\n", "page.md"],
  ["", "page.md"],
])("the title of %j is %s", async (markdown, title) => {
  write("docs/guides/page.md", markdown);
  expect((await call("docs_list", {})).documents).toEqual([{ path: "guides/page.md", title }]);
});

test("a query matches paths and titles in any case", async () => {
  write("docs/a.md", "# Billing");
  write("docs/b.md", "# Other\nbilling");
  write("docs/billing/c.md", "# Invoices");
  const { documents } = await call("docs_list", { query: "BILL" });
  expect(documents.map(({ path }) => path)).toEqual(["a.md", "billing/c.md"]);
});

test("reads a document", async () => {
  write("docs/guides/a.md", "# Één\r\n");
  expect(await call("docs_read", { path: "guides/a.md" })).toEqual({ path: "guides/a.md", text: "# Één\r\n" });
  await symlink("guides/a.md", join(root, "docs/latest"));
  expect((await call("docs_read", { path: "latest" })).text).toBe("# Één\r\n");
  await mkdir(join(root, "docs/folder.md"));
  await expect(call("docs_read", { path: "folder.md" })).rejects.toThrow("not a regular file");
});

test.each([".env", ".git/config", "link.md", "a.md/../.env", "missing.txt"])(
  "refuses %s, which is not listed",
  async (path) => {
    write("docs/.env", "KEY=private");
    write("docs/.git/config", "private");
    await symlink(".env", join(root, "docs/link.md"));
    await expect(call("docs_read", { path })).rejects.toThrow("is not a Markdown document");
  },
);

test.each(["../docs-private/a.md", "../missing.md", "link.md", "dangling.md"])(
  "refuses %s as outside",
  async (path) => {
    write("docs-private/a.md", "private");
    await mkdir(join(root, "docs"));
    await symlink("../docs-private/a.md", join(root, "docs/link.md"));
    await symlink("../missing.md", join(root, "docs/dangling.md"));
    await expect(call("docs_read", { path })).rejects.toThrow("outside the documents folder");
  },
);

test("a document over 1 MiB is listed but not read", async () => {
  write("docs/large.md", `# Large\n${"x".repeat(2 ** 20)}`);
  expect((await call("docs_list", {})).documents).toEqual([{ path: "large.md", title: "Large" }]);
  await expect(call("docs_read", { path: "large.md" })).rejects.toThrow("the limit is 1048576");
});
