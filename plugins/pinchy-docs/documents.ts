import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { text } from "node:stream/consumers";
import { confine } from "./confine.ts";
import { firstHeading } from "./title.ts";

export const MAX_DOCUMENT_BYTES = 1024 * 1024;
const MARKDOWN_NAME = /\.(?:md|mdx|markdown)$/i;

type ListedDocument = { path: string; title: string };

export async function listDocuments(folder: string, query: string): Promise<ListedDocument[]> {
  const documents: ListedDocument[] = [];
  // One at a time, so that a large folder cannot use up the gateway's file descriptors.
  for await (const path of markdownPaths(folder, "")) {
    documents.push({ path, title: firstHeading(await readUpToLimit(join(folder, path))) ?? posix.basename(path) });
  }
  const matches = (field: string): boolean => field.toLowerCase().includes(query.toLowerCase());
  return documents
    .filter(({ path, title }) => matches(path) || matches(title))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

export async function readDocument(folder: string, path: string): Promise<string> {
  const file = await confine(path, folder);
  if (file === undefined) throw new Error(`"${path}" is outside the documents folder.`);
  // The name is that of the real file, so a link called notes.md does not open .env.
  if (!MARKDOWN_NAME.test(file)) throw new Error(`"${path}" is not a Markdown document. Take a path from docs_list.`);

  const stats = await stat(file);
  // Reading a pipe or a device may never end.
  if (!stats.isFile()) throw new Error(`"${path}" is not a regular file.`);
  if (stats.size > MAX_DOCUMENT_BYTES) {
    throw new Error(`"${path}" has ${stats.size} bytes; the limit is ${MAX_DOCUMENT_BYTES}.`);
  }
  return readUpToLimit(file);
}

/** Symbolic links are passed over: they may loop, or lead out of the folder. */
async function* markdownPaths(folder: string, subfolder: string): AsyncGenerator<string> {
  for (const entry of await readdir(join(folder, subfolder), { withFileTypes: true })) {
    const path = posix.join(subfolder, entry.name);
    if (entry.isDirectory()) yield* markdownPaths(folder, path);
    else if (entry.isFile() && MARKDOWN_NAME.test(entry.name)) yield path;
  }
}

function readUpToLimit(file: string): Promise<string> {
  return text(createReadStream(file, { end: MAX_DOCUMENT_BYTES - 1 }));
}
