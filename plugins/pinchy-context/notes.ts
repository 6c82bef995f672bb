// Synchronous throughout: the host loads a plugin more than once, and no other save may come between a check and its write.
import { randomUUID } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

export const MAX_CONTENT_BYTES = 64 * 1024;
const MAX_FILE_NAME_BYTES = 255;

export type Note = { section: "users" | "organizations"; subject: string; content: string };
/** The person in whose conversation a note is saved. */
export type Author = { id: string; isOwner: boolean };

/** Gives the note's path in `folder`. A note that is saved with an `author` is that person's from then on. */
export function saveNote(folder: string, { section, subject, content }: Note, author?: Author): string {
  const bytes = Buffer.byteLength(content);
  if (bytes > MAX_CONTENT_BYTES) throw new Error(`The content has ${bytes} bytes; the limit is ${MAX_CONTENT_BYTES}.`);

  const path = `${section}/${fileNameFor(subject, join(folder, section))}`;
  const [file, history] = [join(folder, path), join(folder, ".history", path)];
  const authorFile = join(history, "author");
  const exists = existsSync(file);
  const firstAuthor = exists && existsSync(authorFile) ? readFileSync(authorFile, "utf8") : undefined;
  if (author && !author.isOwner && firstAuthor !== undefined && firstAuthor !== author.id)
    throw new Error(`The note on "${subject}" was saved for somebody else. Save this one under another name.`);

  if (exists && !readFileSync(file).equals(Buffer.from(content))) {
    mkdirSync(history, { recursive: true });
    copyFileSync(file, join(history, `${new Date().toISOString().replaceAll(":", "")}-${randomUUID()}.md`));
  }
  // The owner's correction of a note does not take it from its person.
  if (author && (!exists || (firstAuthor === undefined && !author.isOwner))) replaceAtomically(authorFile, author.id);
  replaceAtomically(file, content);
  return path;
}

function fileNameFor(subject: string, section: string): string {
  // Encoding removes path separators, so no name can leave its section.
  const name = `${encodeURIComponent(subject)}.md`;
  if (name.length > MAX_FILE_NAME_BYTES)
    throw new Error(`The name makes a file name of ${name.length} bytes; the limit is ${MAX_FILE_NAME_BYTES}.`);

  // On every system, since the folder may be copied to one that takes the two names for one file.
  const alike = existsSync(section)
    ? readdirSync(section).filter((each) => each.toLowerCase() === name.toLowerCase())
    : [];
  if (alike.length > 0 && !alike.includes(name))
    throw new Error(
      `There is a note ${alike.join(" and ")}, whose name differs from "${subject}" only in case. Use its spelling to replace it, or another name for a new note.`,
    );
  return name;
}

function replaceAtomically(file: string, content: string): void {
  mkdirSync(dirname(file), { recursive: true });
  // A rename is atomic only within one file system, so the draft lies next to its target.
  const draft = join(dirname(file), `.${randomUUID()}.tmp`);
  try {
    writeFileSync(draft, content, { flush: true });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}
