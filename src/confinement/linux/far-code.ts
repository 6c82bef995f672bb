// A filter holds for a whole family, and sees no process id. It does see the address of the calling code, and Linux
// puts a program's libraries far from their usual place if its stack has no limit when it starts. That lets a rule
// hold for one process, and not for the programs which that one starts. If the limit cannot be lifted, it holds for none.
import { call } from "./libc.ts";

const RLIMIT_STACK = 3;

/** A test on the upper half of the caller's address, which the kernel's record has half an argument before the first. */
export const FAR_CODE: [number, number, number] = [-0.5, 0xf000, process.arch === "x64" ? 0x1000 : 0x4000];

export function startFar<Child extends { pid?: number }>(start: () => Child): Child {
  const usual = new BigUint64Array(2);
  call("prlimit64", 0, RLIMIT_STACK, 0, usual);
  call("prlimit64", 0, RLIMIT_STACK, usual.slice().copyWithin(0, 1));
  const child = start();
  if (child.pid) call("prlimit64", child.pid, RLIMIT_STACK, usual);
  return child;
}
