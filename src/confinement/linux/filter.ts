import { constants } from "node:os";
import type { Launch } from "../policy.ts";
import { FAR_CODE } from "./far-code.ts";
import {
  addressOf,
  call,
  INET,
  INET6,
  numberOf,
  O_ACCMODE,
  O_CLOEXEC,
  O_CREAT,
  O_NOFOLLOW,
  O_NONBLOCK,
  O_PATH,
  O_TRUNC,
  type SystemCall,
  UNIX,
} from "./libc.ts";
import { FILE_CALLS } from "./files.ts";

/** The call gets the action if `argument & mask` is `value`, for each test. The first rule that fits decides. */
type Rule = [name: SystemCall, action: number, ...tests: Test[]];
type Test = [argument: number, mask: number, value: number];
type Instruction = [code: number, ifTrue: number, ifFalse: number, constant: number];

const { EACCES, ENOSYS, EOPNOTSUPP } = constants.errno;
const [ALLOW, ASK, FAIL] = [0x7fff0000, 0x7fc00000, 0x50000];
const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
const ARCHITECTURE = process.arch === "x64" ? 0xc000003e : 0xc00000b7;
/** From this number on, calls are newer than these rules, and some of them change files. */
const FIRST_UNKNOWN = 463;
const [NEW_LISTENER, WAIT_KILLABLE] = [8, 32];

const [WHOLE, SOCKET_TYPE] = [0xffffffff, 0xf];
const NETLINK = 16;
const [STREAM, DATAGRAM, SEQUENCED, TCP] = [1, 2, 5, 6];
const MSG_FASTOPEN = 0x20000000;

/** Puts the filter on this thread. It gives the descriptor on which the kernel asks the launcher, if it is to ask. */
export function filterCalls(launch: Launch): number {
  const unasked: Rule[] = launch.abi < 3 ? [["truncate", FAIL | EACCES]] : [];
  const instructions = compile([...fixedRules(launch.abi), ...(launch.isSupervised ? askingRules(launch) : unasked)]);
  const program = Buffer.alloc(instructions.length * 8);
  for (const [index, [code, ifTrue, ifFalse, constant]] of instructions.entries()) {
    program.writeUInt32LE((code | (ifTrue << 16) | (ifFalse << 24)) >>> 0, index * 8);
    program.writeUInt32LE(constant >>> 0, index * 8 + 4);
  }
  const install = (flags: number): number =>
    call("seccomp", 1, flags, new BigUint64Array([BigInt(instructions.length), addressOf(program)]));
  if (!launch.isSupervised) return install(0);
  // The flag keeps a signal from interrupting a call that is being answered. Linux has it from 5.19.
  const listener = install(NEW_LISTENER | WAIT_KILLABLE);
  return listener >= 0 ? listener : install(NEW_LISTENER);
}

/** Ways around Landlock. Programs know to do without each of them. */
function fixedRules(abi: number): Rule[] {
  const failing = (errno: number, names: SystemCall[]): Rule[] => names.map((name) => [name, FAIL | errno]);
  return [
    ...failing(ENOSYS, ["io_uring_setup", "fchmodat2", "pidfd_send_signal", "pidfd_getfd"]),
    ...failing(EACCES, ["ptrace", "process_vm_writev", "keyctl", "add_key", "request_key"]),
    ...failing(EACCES, ["shmat", "shmctl", "semop", "semtimedop", "semctl", "msgsnd", "msgrcv", "msgctl"]),
    ...failing(EOPNOTSUPP, ["setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr"]),
    // Before ABI 3, a file that may only be read can be emptied as it is opened.
    ...(abi < 3
      ? ([
          ["open", FAIL | EACCES, [1, O_ACCMODE | O_TRUNC, O_TRUNC]],
          ["open", FAIL | EACCES, [1, O_ACCMODE, O_ACCMODE]],
          ["openat", FAIL | EACCES, [2, O_ACCMODE | O_TRUNC, O_TRUNC]],
          ["openat", FAIL | EACCES, [2, O_ACCMODE, O_ACCMODE]],
        ] satisfies Rule[])
      : []),
  ];
}

/** They leave `connect` as the only way to another socket, and hand it to the launcher. */
function askingRules({ policy }: Launch): Rule[] {
  const own = (name: SystemCall, ...tests: Test[]): Rule[] =>
    policy.reportsOwnReads ? [[name, ALLOW, ...tests, FAR_CODE]] : [];
  const plainRead = O_ACCMODE | O_CREAT | O_CLOEXEC;
  const opens = (
    [
      ["open", 1],
      ["openat", 2],
    ] as const
  ).flatMap(([name, flags]): Rule[] => [
    [name, ALLOW, [flags, O_PATH, O_PATH]],
    // These fit the reads of Node and of the host, and not those of SQLite.
    ...own(name, [flags, plainRead | O_NOFOLLOW, O_CLOEXEC]),
    ...own(name, [flags, plainRead | O_NONBLOCK, O_CLOEXEC | O_NONBLOCK]),
  ]);
  const streams = [UNIX, INET, INET6].flatMap((family) =>
    [0, TCP].map((protocol): Rule => [
      "socket",
      ALLOW,
      [0, WHOLE, family],
      [1, SOCKET_TYPE, STREAM],
      [2, WHOLE, protocol],
    ]),
  );
  const asked: SystemCall[] = ["connect", "kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"];
  return [
    ...opens,
    ...own("mkdir"),
    ...own("mkdirat"),
    ...streams,
    // This one lists the machine's own addresses.
    ["socket", ALLOW, [0, WHOLE, NETLINK], [2, WHOLE, 0]],
    ["socket", ASK, [0, WHOLE, INET], [1, SOCKET_TYPE, DATAGRAM]],
    ["socket", FAIL | EACCES],
    ["socketpair", ALLOW, [0, WHOLE, UNIX], [1, SOCKET_TYPE, STREAM]],
    ["socketpair", ALLOW, [0, WHOLE, UNIX], [1, SOCKET_TYPE, SEQUENCED]],
    ["socketpair", FAIL | EACCES],
    ["sendto", FAIL | EOPNOTSUPP, [3, MSG_FASTOPEN, MSG_FASTOPEN]],
    ["sendmsg", FAIL | EOPNOTSUPP, [2, MSG_FASTOPEN, MSG_FASTOPEN]],
    ["sendmmsg", FAIL | EOPNOTSUPP, [3, MSG_FASTOPEN, MSG_FASTOPEN]],
    ...[...asked, ...(Object.keys(FILE_CALLS) as SystemCall[])].map((name): Rule => [name, ASK]),
  ];
}

/** To classic BPF, over the kernel's record of a call: its number at 0, the architecture at 4, its arguments from 16. */
function compile(rules: Rule[]): Instruction[] {
  const blocks = rules.flatMap(([name, action, ...tests]): Instruction[] => {
    const number = numberOf(name);
    if (number === undefined) return [];
    const checks = [[0, WHOLE, number], ...tests.map(([argument, ...rest]) => [16 + 8 * argument, ...rest])];
    const steps = checks.flatMap(([offset = 0, mask = 0, value = 0], index): Instruction[] => [
      [LOAD, 0, 0, offset],
      [AND, 0, 0, mask],
      [IF_EQUAL, 0, 3 * (checks.length - index - 1) + 1, value],
    ]);
    return [...steps, [RETURN, 0, 0, action]];
  });
  return [
    [LOAD, 0, 0, 4],
    [IF_EQUAL, 0, 2, ARCHITECTURE],
    [LOAD, 0, 0, 0],
    [IF_AT_LEAST, 0, 1, FIRST_UNKNOWN],
    [RETURN, 0, 0, FAIL | ENOSYS],
    ...blocks,
    [RETURN, 0, 0, ALLOW],
  ];
}
