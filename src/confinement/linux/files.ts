import { readlinkSync } from "node:fs";
import { constants } from "node:os";
import { basename, dirname, join } from "node:path";
import type { Denial } from "../../evidence/denial.ts";
import { isBelowAny, type Launch } from "../policy.ts";
import {
  AT_FDCWD,
  call,
  O_ACCMODE,
  O_CLOEXEC,
  O_CREAT,
  O_NOFOLLOW,
  O_PATH,
  O_TRUNC,
  O_WRONLY,
  type SystemCall,
} from "./libc.ts";
import { type Answer, GO_ON, type Question } from "./question.ts";

// Landlock decides nearly all of these calls, and the launcher only looks on to name what is refused. What Landlock
// cannot decide, the launcher does itself, through a descriptor, so that the path cannot change after the check.

const { EACCES } = constants.errno;
const [AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH] = [0x100, 0x1000];

/** What each call does, with the places of its arguments. */
export const FILE_CALLS = {
  open: (c, q) => c.open(c.path(0), q.int(1)),
  openat: (c, q) => c.open(c.path(1, 0), q.int(2)),
  openat2: (c, q) => c.open(c.path(1, 0), q.bytes(2, 4).readInt32LE()),
  creat: (c) => c.open(c.path(0), O_WRONLY | O_CREAT),
  execve: (c) => c.open(c.path(0), 0),
  mkdir: (c) => c.create(c.path(0)),
  mkdirat: (c) => c.create(c.path(1, 0)),
  symlink: (c) => c.create(c.path(1)),
  symlinkat: (c) => c.create(c.path(2, 1)),
  unlink: (c) => c.remove(c.path(0)),
  unlinkat: (c) => c.remove(c.path(1, 0)),
  rmdir: (c) => c.remove(c.path(0)),
  link: (c) => c.move("linkat", c.path(0), c.path(1), 0),
  linkat: (c) => c.move("linkat", c.path(1, 0), c.path(3, 2), 0),
  rename: (c) => c.move("renameat2", c.path(0), c.path(1), 0),
  renameat: (c) => c.move("renameat2", c.path(1, 0), c.path(3, 2), 0),
  renameat2: (c, q) => c.move("renameat2", c.path(1, 0), c.path(3, 2), q.int(4)),
  truncate: (c, q) => c.change(c.path(0), (file) => call("truncate", ownPath(file), q.long(1))),
  chmod: (c, q) => c.change(c.path(0), chmod(q.int(1))),
  fchmod: (c, q) => c.change(c.descriptor(0), chmod(q.int(1))),
  fchmodat: (c, q) => c.change(c.path(1, 0), chmod(q.int(2))),
  chown: (c, q) => c.change(c.path(0), chown(q.int(1), q.int(2))),
  lchown: (c, q) => c.change(c.path(0), chown(q.int(1), q.int(2)), AT_SYMLINK_NOFOLLOW),
  fchown: (c, q) => c.change(c.descriptor(0), chown(q.int(1), q.int(2))),
  fchownat: (c, q) => c.change(c.path(1, 0), chown(q.int(2), q.int(3)), q.int(4)),
  utime: (c) => c.change(c.path(0), () => GO_ON),
  utimes: (c) => c.change(c.path(0), () => GO_ON),
  futimesat: (c) => c.change(c.path(1, 0), () => GO_ON),
  utimensat: (c, q) => c.change(q.long(1) === 0n ? c.descriptor(0) : c.path(1, 0), () => GO_ON, q.int(3)),
} satisfies Partial<Record<SystemCall, (call: FileCall, question: Question) => Answer>>;

/** One call on files. A path that cannot be read is empty, and leads nowhere. */
export class FileCall {
  readonly #question: Question;
  readonly #launch: Launch;
  readonly #deny: (denial: Denial) => void;

  constructor(question: Question, launch: Launch, deny: (denial: Denial) => void) {
    this.#question = question;
    this.#launch = launch;
    this.#deny = deny;
  }

  descriptor(argument: number): string {
    const descriptor = this.#question.int(argument);
    return `/proc/${this.#question.thread}/${descriptor === AT_FDCWD ? "cwd" : `fd/${descriptor}`}`;
  }

  /** An argument's path as the launcher must spell it. A relative one starts from the descriptor in `folder`. */
  path(argument: number, folder?: number): string {
    const given = this.#question.text(argument);
    if (given === undefined) return "";
    if (given.startsWith("/") || folder === undefined) return pathFor(this.#question, given);
    return given === "" ? this.descriptor(folder) : `${this.descriptor(folder)}/${given}`;
  }

  open(path: string, flags: number): Answer {
    const { reads, writes } = this.#launch.policy;
    // Most reads are of packages, and finding where each leads would slow a start.
    const isOfPackage = !(flags & (O_ACCMODE | O_CREAT | O_TRUNC)) && /\/node_modules\/(?!.*\.\.)/.test(path);
    if (isOfPackage && isBelowAny(reads, path)) return GO_ON;
    const place = placeOf(path);
    if (place === undefined) return flags & O_CREAT ? this.create(path) : GO_ON;
    if (isBelowAny(writes, place) || flags & O_PATH) return GO_ON;
    if (flags & (O_ACCMODE | O_TRUNC)) this.#deny({ act: "write", target: place });
    else if (!isBelowAny(reads, place)) this.#deny({ act: "read", target: place });
    // Before ABI 3, Landlock lets a file be emptied that may only be read.
    return flags & O_TRUNC && place.startsWith("/") && this.#launch.abi < 3 ? -EACCES : GO_ON;
  }

  create(path: string): Answer {
    const closed = this.#closedEntry(path);
    if (closed && placeOf(path, O_NOFOLLOW) === undefined) this.#deny({ act: "write", target: closed });
    return GO_ON;
  }

  remove(path: string): Answer {
    const closed = this.#closedEntry(path);
    if (closed && placeOf(path, O_NOFOLLOW) !== undefined) this.#deny({ act: "write", target: closed });
    return GO_ON;
  }

  move(name: "linkat" | "renameat2", from: string, to: string, flags: number): Answer {
    if (name === "renameat2") this.remove(from);
    const closed = this.#closedEntry(to);
    if (closed) this.#deny({ act: "write", target: closed });
    // ABI 1 lets no file into another folder, even where both are open.
    if (this.#launch.abi > 1 || closed || this.#closedEntry(from)) return GO_ON;
    return this.change(dirname(from), (source) =>
      this.change(dirname(to), (target) => call(name, source, basename(from), target, basename(to), flags)),
    );
  }

  change(path: string, perform: (file: number) => Answer, flags = 0): Answer {
    return withFile(path, flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0, (file, place) => {
      // A pipe has no place, and a device such as /dev/null is open for its data alone.
      const isOpen = !place.startsWith("/") || isBelowAny(this.#launch.policy.writes, place);
      if (isOpen && !/^\/dev\/\w+$/.test(place)) return perform(file);
      this.#deny({ act: "write", target: place });
      return -EACCES;
    });
  }

  /** The real path of an entry, if its folder exists and may not be changed. */
  #closedEntry(path: string): string | undefined {
    const folder = path ? placeOf(dirname(path)) : undefined;
    return folder && !isBelowAny(this.#launch.policy.writes, folder) ? join(folder, basename(path)) : undefined;
  }
}

/** A path of the asking thread's, as the launcher must spell it. */
export function pathFor({ thread }: Question, given: string): string {
  if (!given.startsWith("/")) return `/proc/${thread}/cwd/${given}`;
  return given.replace(/^\/proc\/(thread-)?self(?=\/)|^\/dev(?=\/fd\/)/, `/proc/${thread}`);
}

/** Holds a file while `use` works with it and with its real path. Gives the error if there is no such file. */
export function withFile<Result>(
  path: string,
  flags: number,
  use: (file: number, place: string) => Result,
): Result | number {
  const file = call("openat", AT_FDCWD, path, O_PATH | O_CLOEXEC | flags);
  if (file < 0) return file;
  try {
    return use(file, readlinkSync(ownPath(file)));
  } finally {
    call("close", file);
  }
}

export function ownPath(file: number): string {
  return `/proc/self/fd/${file}`;
}

function placeOf(path: string, flags = 0): string | undefined {
  const place = withFile(path, flags, (_file, real) => real);
  return typeof place === "string" ? place : undefined;
}

function chmod(mode: number): (file: number) => Answer {
  return (file) => call("fchmodat", AT_FDCWD, ownPath(file), mode);
}

function chown(user: number, group: number): (file: number) => Answer {
  return (file) => call("fchownat", file, "", user, group, AT_EMPTY_PATH);
}
