import { fstatSync } from "node:fs";
import type { Policy } from "../policy.ts";
import { AT_FDCWD, call, callOrThrow, O_CLOEXEC, O_PATH } from "./libc.ts";

const [EXECUTE, WRITE_FILE, READ_FILE, READ_DIR] = [1, 2, 4, 8];
const MAKE_DEVICE = 0x40 | 0x800;
const TRUNCATE = 0x4000;
/** All the rights over files that ABI 1, 2 and 3 know. */
const RIGHTS = [0x1fff, 0x3fff, 0x7fff];
const OF_ONE_FILE = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE;
/** Abstract sockets and signals, from ABI 6. */
const SCOPES = 3n;

/** Has the kernel refuse this thread, and all that it starts, every file that the policy does not list. */
export function restrictFiles({ reads, writes, programs }: Policy, abi: number): void {
  const handled = RIGHTS[Math.min(abi, RIGHTS.length) - 1] ?? 0;
  const attributes = new BigUint64Array([BigInt(handled), 0n, abi >= 6 ? SCOPES : 0n]);
  const ruleset = callOrThrow("landlock_create_ruleset", attributes, attributes.byteLength, 0);
  const grant = (path: string, rights: number): void => {
    const descriptor = call("openat", AT_FDCWD, path, O_PATH | O_CLOEXEC);
    if (descriptor < 0) return;
    const rule = Buffer.alloc(12);
    rule.writeUInt32LE(rights & handled & (fstatSync(descriptor).isDirectory() ? ~0 : OF_ONE_FILE));
    rule.writeInt32LE(descriptor, 8);
    callOrThrow("landlock_add_rule", ruleset, 1, rule, 0);
    call("close", descriptor);
  };

  const withheld = MAKE_DEVICE | (programs ? EXECUTE : 0);
  for (const path of reads) grant(path, (READ_FILE | READ_DIR | EXECUTE) & ~withheld);
  for (const path of writes) grant(path, ~withheld);
  for (const path of programs ?? []) grant(path, READ_FILE | EXECUTE);
  callOrThrow("landlock_restrict_self", ruleset, 0);
  call("close", ruleset);
}
