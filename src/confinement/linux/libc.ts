import { createRequire } from "node:module";

// The CommonJS build loads faster, and this is on the way to every host's start.
const koffi = createRequire(import.meta.url)("koffi") as typeof import("koffi");
const library = koffi.load(null);

type Argument = number | bigint | string | Uint8Array | BigUint64Array | Int32Array;

/** Each system call's number on x64 and on arm64, which lacks the oldest. */
const NUMBERS = {
  add_key: [248, 217],
  capget: [125, 90],
  capset: [126, 91],
  chmod: [90],
  chown: [92],
  close: [3, 57],
  connect: [42, 203],
  creat: [85],
  execve: [59, 221],
  fchmod: [91, 52],
  fchmodat: [268, 53],
  fchmodat2: [452, 452],
  fchown: [93, 55],
  fchownat: [260, 54],
  fcntl: [72, 25],
  fremovexattr: [199, 16],
  fsetxattr: [190, 7],
  futimesat: [261],
  getsockopt: [55, 209],
  io_uring_setup: [425, 425],
  ioctl: [16, 29],
  keyctl: [250, 219],
  kill: [62, 129],
  landlock_add_rule: [445, 445],
  landlock_create_ruleset: [444, 444],
  landlock_restrict_self: [446, 446],
  lchown: [94],
  link: [86],
  linkat: [265, 37],
  lremovexattr: [198, 15],
  lsetxattr: [189, 6],
  memfd_create: [319, 279],
  mkdir: [83],
  mkdirat: [258, 34],
  msgctl: [71, 187],
  msgrcv: [70, 188],
  msgsnd: [69, 189],
  open: [2],
  openat: [257, 56],
  openat2: [437, 437],
  pidfd_getfd: [438, 438],
  pidfd_open: [434, 434],
  pidfd_send_signal: [424, 424],
  ppoll: [271, 73],
  prctl: [157, 167],
  pread64: [17, 67],
  prlimit64: [302, 261],
  process_vm_readv: [310, 270],
  process_vm_writev: [311, 271],
  ptrace: [101, 117],
  removexattr: [197, 14],
  rename: [82],
  renameat: [264, 38],
  renameat2: [316, 276],
  request_key: [249, 218],
  rmdir: [84],
  rt_sigqueueinfo: [129, 138],
  rt_tgsigqueueinfo: [297, 240],
  seccomp: [317, 277],
  semctl: [66, 191],
  semop: [65, 193],
  semtimedop: [220, 192],
  sendmmsg: [307, 269],
  sendmsg: [46, 211],
  sendto: [44, 206],
  setsockopt: [54, 208],
  setxattr: [188, 5],
  shmat: [30, 196],
  shmctl: [31, 195],
  socket: [41, 198],
  socketpair: [53, 199],
  symlink: [88],
  symlinkat: [266, 36],
  tgkill: [234, 131],
  tkill: [200, 130],
  truncate: [76, 45],
  unlink: [87],
  unlinkat: [263, 35],
  utime: [132],
  utimensat: [280, 88],
  utimes: [235],
  wait4: [61, 260],
} satisfies Record<string, [number, number?]>;

export type SystemCall = keyof typeof NUMBERS;

export const AT_FDCWD = -100;
export const [UNIX, INET, INET6] = [1, 2, 10];
export const [O_ACCMODE, O_WRONLY, O_CREAT, O_TRUNC, O_NONBLOCK] = [3, 1, 0x40, 0x200, 0x800];
export const O_CLOEXEC = 0x80000;
export const O_NOFOLLOW = process.arch === "x64" ? 0x20000 : 0x8000;
export const O_PATH = 0x200000;

const TYPES = ["long", "str", "void *"] as const;
const COLUMN = ["x64", "arm64"].indexOf(process.arch);
const bySignature: Record<number, (...args: Argument[]) => unknown> = {};

export function numberOf(name: SystemCall): number | undefined {
  return (NUMBERS[name] as number[])[COLUMN];
}

/** Makes a system call on this thread. As in the kernel, a failure is the negative of its `errno`. */
export function call(name: SystemCall, ...given: Argument[]): number {
  // The kernel refuses some calls whose unused arguments are not zero.
  const [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0] = given;
  const signature = given.reduce((sum: number, arg, index) => sum + typeOf(arg) * 3 ** index, 0);
  const syscall = (bySignature[signature] ??= library.func("syscall", "long", [
    "long",
    ...[a, b, c, d, e, f].map((arg) => TYPES[typeOf(arg)]),
  ]));
  const result = syscall(numberOf(name) ?? -1, a, b, c, d, e, f) as number;
  return result === -1 ? -koffi.errno() : result;
}

function typeOf(arg: Argument): 0 | 1 | 2 {
  return typeof arg === "string" ? 1 : typeof arg === "object" ? 2 : 0;
}

export function callOrThrow(name: SystemCall, ...args: Argument[]): number {
  const result = call(name, ...args);
  if (result < 0) throw new Error(`${name} failed with errno ${-result}.`);
  return result;
}

/** Whether a descriptor has one of the events within the time. */
export function poll(descriptor: number, events: number, timeoutMs: number): boolean {
  const wanted = new Int32Array([descriptor, events]);
  const timeout = new BigUint64Array([0n, BigInt(timeoutMs * 1e6)]);
  return call("ppoll", wanted, 1, timeout) > 0 && (((wanted[1] ?? 0) >> 16) & events) !== 0;
}

export function addressOf(bytes: Uint8Array): bigint {
  return koffi.address(bytes);
}
