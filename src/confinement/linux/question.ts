import { constants } from "node:os";
import { addressOf, AT_FDCWD, call, O_CLOEXEC } from "./libc.ts";

const [RECEIVE, SEND, ADD_DESCRIPTOR, SET_FLAGS] = [0xc0502100, 0xc0182101, 0x40182103, 0x40082104];
const PAGE = 4096;

const memory = Buffer.alloc(PAGE);
const memoryAddress = addressOf(memory);

/** The kernel makes the call as it was asked, under Landlock's rules. */
export const GO_ON = "go on";

/** What the call returns, with a failure as the negative of its `errno`. */
export type Answer = number | typeof GO_ON;

export type Judge = (question: Question) => Answer | Promise<Answer>;

/** A system call of a confined thread, which waits for the launcher's answer. */
export class Question {
  readonly #listener: number;
  readonly #record: Buffer;

  /** From Linux 6.6, the asking thread can hand its processor straight to the launcher. */
  static speedUp(listener: number): void {
    call("ioctl", listener, SET_FLAGS, 1);
  }

  /** Gives nothing if the thread has ended meanwhile. */
  static receive(listener: number): Question | undefined {
    const record = Buffer.allocUnsafe(80).fill(0);
    return call("ioctl", listener, RECEIVE, record) === 0 ? new Question(listener, record) : undefined;
  }

  private constructor(listener: number, record: Buffer) {
    this.#listener = listener;
    this.#record = record;
  }

  get thread(): number {
    return this.#record.readUInt32LE(8);
  }

  get number(): number {
    return this.#record.readInt32LE(16);
  }

  int(argument: number): number {
    return this.#record.readInt32LE(32 + 8 * argument);
  }

  long(argument: number): bigint {
    return this.#record.readBigUInt64LE(32 + 8 * argument);
  }

  /** A copy of what an argument points to. It is shorter where the thread's memory ends or cannot be read. */
  bytes(argument: number, length: number): Buffer {
    return Buffer.from(memory.subarray(0, this.#read(argument, length)));
  }

  text(argument: number): string | undefined {
    const end = memory.subarray(0, this.#read(argument, PAGE)).indexOf(0);
    return end === -1 ? undefined : memory.toString("utf8", 0, end);
  }

  /** Hands the thread one of the launcher's descriptors, in the place of one of its own if `replacing` is given. */
  give(descriptor: number, flags: number, replacing?: number): number {
    const order = new Int32Array([...this.#id(), replacing === undefined ? 0 : 1, descriptor, replacing ?? 0, flags]);
    return call("ioctl", this.#listener, ADD_DESCRIPTOR, order);
  }

  answer(answer: Answer): void {
    const [value, error, flags] = answer === GO_ON ? [0, 0, 1] : [Math.max(answer, 0), Math.min(answer, 0), 0];
    const record = new Int32Array([...this.#id(), value, 0, error, flags]);
    // A signal to the launcher can interrupt this, and the thread would then wait for ever.
    while (call("ioctl", this.#listener, SEND, record) === -constants.errno.EINTR);
  }

  #id(): number[] {
    return [this.#record.readInt32LE(0), this.#record.readInt32LE(4)];
  }

  #read(argument: number, wanted: number): number {
    const length = BigInt(Math.min(Math.max(wanted, 0), PAGE));
    const [here, there] = [memoryAddress, this.long(argument)].map((start) => new BigUint64Array([start, length]));
    const count = call("process_vm_readv", this.thread, here ?? 0, 1, there ?? 0, 1, 0);
    if (count !== -constants.errno.EPERM) return Math.max(count, 0);
    // Some releases of Docker forbid that call, and leave this slower way open.
    const file = call("openat", AT_FDCWD, `/proc/${this.thread}/mem`, O_CLOEXEC);
    const copied = call("pread64", file, memory, length, this.long(argument));
    call("close", file);
    return Math.max(copied, 0);
  }
}
