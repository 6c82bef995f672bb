import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked } from "marked";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { packageRoot } from "../../src/system/package.ts";

const filesLike = (...patterns) => globSync(patterns, { cwd: packageRoot });
const read = (file) => readFileSync(join(packageRoot, file), "utf8");
const exists = (file) => existsSync(join(packageRoot, file));

function tokensOf(page, ...types) {
  const found = [];
  void marked.walkTokens(marked.lexer(read(page)), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** As GitHub makes them from the headings. */
const anchorsOf = (page) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page) =>
  tokensOf(page, "link", "image")
    .filter(({ href }) => !URL.canParse(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");
      return { href, file: path ? join(dirname(page), path) : page, anchor };
    });

test.each(filesLike("*.md", "docs/**/*.md"))("each relative link in %s leads to a file and its heading", (page) => {
  const dead = linksOf(page).filter(
    ({ file, anchor }) => !exists(file) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(dead.map(({ href }) => href)).toEqual([]);
});

test("the README links to every page of the manual", () => {
  expect(linksOf("README.md").map(({ file }) => file)).toEqual(expect.arrayContaining(filesLike("docs/**/*.md")));
});

test("each page that the code names exists", () => {
  // SARIF's help puts the installed manual's folder before a page's name.
  const mention = /(?:\bdocs|\$\{folder\})\/([\w/-]+\.md)\b/g;
  const named = filesLike("src/**/*.{ts,py}", "docker-compose.yml", ".oxlintrc.json").flatMap((file) =>
    [...read(file).matchAll(mention)].map(([, page]) => ({ file, page })),
  );

  expect(named).not.toEqual([]);
  expect(named.filter(({ page }) => !exists(`docs/${page}`))).toEqual([]);
});
