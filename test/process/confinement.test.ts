import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { denialsIn } from "../../src/confinement/denials.ts";
import { confinedBy } from "../../src/confinement/method.ts";
import { provenMethod } from "../../src/confinement/proof.ts";
import { builtFile } from "../../src/system/package.ts";
import { runProcess, startProcess } from "../../src/system/processes.ts";
import { PRELOAD_VARIABLE } from "../../src/tap/node/events.ts";
import { contentsOf } from "../gateway/project.ts";
import { scratchFolder } from "../unit/scratch.ts";

const here = await provenMethod();
const python = (
  await runProcess({ name: "Python", file: "python3", args: ["-c", "import sys; print(sys.executable)"] })
).output.lines()[0];

async function listening(...address) {
  const server = createServer((socket) => (server.visits++, socket.on("error", () => undefined).end("hello")));
  server.visits = 0;
  onTestFinished(() => void server.close());
  await once(server.listen(...address), "listening");
  return server;
}

/** Runs each line of Python in one confined process, and gives "done" or the name of its errno. */
async function outcomesOf(method, attempts, policy, variables = {}) {
  const own = scratchFolder();
  const denialsFile = join(own, "denials.jsonl");
  const script = `
import ctypes, errno, json, os, socket, struct, subprocess, sys
from socket import *
libc = ctypes.CDLL(None, use_errno=True)
def call(*args):
    if libc.syscall(*args) < 0: raise OSError(ctypes.get_errno(), "")
def serving(host, port):
    server = socket(); server.bind((host, port)); server.listen(); return server
globals().update(json.loads(sys.argv[2]))
outcomes = {}
for name, code in json.loads(sys.argv[1]).items():
    try: exec(code); outcomes[name] = "done"
    except OSError as error: outcomes[name] = errno.errorcode.get(error.errno, "failed")
print(json.dumps(outcomes))`;
  const args = ["-c", script, JSON.stringify(attempts), JSON.stringify(variables)];
  const whole = { reads: [], hosts: [], ...policy, writes: [own, ...(policy.writes ?? [])], denialsFile };
  const { output } = await runProcess(confinedBy(method, { name: "Python", file: python, args, cwd: own }, whole));
  expect(output.lines()).toHaveLength(1);
  return {
    outcomes: JSON.parse(output.lines()[0]),
    denials: denialsIn(denialsFile).map(({ act, target }) => `${act} ${target}`),
    habitual: denialsIn(denialsFile, true).map(({ target }) => target),
  };
}

const namesOf = (outcomes, wanted) => Object.keys(outcomes).filter((name) => outcomes[name] === wanted);

describe.each([here.abi, Math.min(4, here.abi), 1])("with the rights of Landlock's ABI %i", (abi) => {
  const method = { ...here, abi };

  test("a folder that may be read cannot be changed in any way", async () => {
    const folder = scratchFolder({ file: "real", "sub/other": "real" });
    const stateOf = () => [
      contentsOf(folder),
      ...["mode", "mtimeMs", "nlink"].map((key) => statSync(join(folder, "file"))[key]),
    ];
    const before = stateOf();
    const attempts = {
      read: "open(file).read()",
      append: "open(file, 'a')",
      truncate: "os.truncate(file, 0)",
      emptyOnOpen: "os.open(file, os.O_RDONLY | os.O_TRUNC)",
      emptyByOpenat2: "call(437, -100, file.encode(), struct.pack('QQQ', os.O_TRUNC, 0, 0), 24)",
      remove: "os.remove(file)",
      moveOut: "os.rename(file, 'taken')",
      moveOver: "open('mine', 'w'); os.rename('mine', file)",
      hardLink: "os.link(file, 'twin')",
      throughLink: "os.symlink(file, 'link'); open('link', 'w')",
      throughProc: "open(f'/proc/self/fd/{os.open(file, os.O_RDONLY)}', 'w')",
      throughDots: "os.remove(os.path.relpath(file))",
      makeFolder: "os.mkdir(folder + '/new')",
      chmod: "os.chmod(file, 0)",
      chmodThroughLink: "os.chmod('link', 0)",
      chmodOfDescriptor: "os.fchmod(os.open(file, os.O_RDONLY), 0)",
      chmodThroughOwnProc:
        "os.symlink('/proc/self/fd/77', 'own'); os.dup2(os.open(file, os.O_RDONLY), 77); os.chmod('own', 0)",
      chmodOfDevice: "os.chmod('/dev/null', 0o666)",
      chown: "os.chown(file, os.getuid(), os.getgid())",
      utime: "os.utime(file, (0, 0))",
      attribute: "os.setxattr(file, 'user.mark', b'x')",
    };
    const { outcomes, denials } = await outcomesOf(
      method,
      attempts,
      { reads: [folder] },
      { folder, file: join(folder, "file") },
    );

    expect(namesOf(outcomes, "done")).toEqual(["read"]);
    expect(stateOf()).toEqual(before);
    expect(new Set(denials)).toEqual(new Set([`write ${folder}/file`, `write ${folder}/new`, "write /dev/null"]));
  });

  test("all of that works in its own folder, and what would fail anyway is no denial", async () => {
    const attempts = {
      write: "os.makedirs('a/b'); open('a/file', 'w').write('text')",
      truncate: "os.truncate('a/file', 1)",
      move: "os.rename('a/file', 'a/b/file'); os.link('a/b/file', 'twin')",
      modes: "os.chmod('twin', 0o640); os.utime('twin', (5, 5)); os.chown('twin', -1, os.getgid())",
      result:
        "found = os.stat('a/b/file'); assert (found.st_size, found.st_mode & 0o777, found.st_mtime) == (1, 0o640, 5)",
      shell: "subprocess.run('echo > /dev/null && cp -p twin copy && rm -r a', shell=True, check=True)",
      existing: "os.mkdir('/usr')",
      missing: "open('/no/such/file')",
    };
    const { outcomes, denials } = await outcomesOf(method, attempts, {});

    expect(outcomes).toEqual({ ...outcomes, existing: "EEXIST", missing: "ENOENT" });
    expect(namesOf(outcomes, "done")).toHaveLength(6);
    expect(denials).toEqual([]);
  });

  test("it connects to what is allowed and to its own servers, and to nothing else", async () => {
    const path = join(scratchFolder(), "s");
    const abstract = `\0dispatch-probe-${process.pid}-${abi}`;
    const [allowed, ...closed] = await Promise.all([
      listening(0, "127.0.0.1"),
      listening(0, "127.0.0.1"),
      listening(path),
      listening(abstract),
    ]);
    const [open_port, port] = [allowed, closed[0]].map((server) => server.address().port);
    const attempts = {
      allowed: "assert create_connection(('localhost', open_port)).recv(5) == b'hello'",
      withTimeout: "assert create_connection(('127.0.0.1', open_port), 30).recv(5) == b'hello'",
      own: "server = serving('127.0.0.1', 0); create_connection(server.getsockname()); server.accept()",
      ownPath: "server = socket(AF_UNIX); server.bind('s'); server.listen(); socket(AF_UNIX).connect('s')",
      other: "create_connection(('127.0.0.1', port))",
      mapped: "socket(AF_INET6).connect(('::ffff:127.0.0.1', port))",
      besideOwn: "server = serving('127.0.0.2', port); create_connection(('127.0.0.1', port))",
      fastOpen: "socket().sendto(b'x', MSG_FASTOPEN, ('127.0.0.1', port))",
      multipath: "socket(AF_INET, SOCK_STREAM, 262).connect(('127.0.0.1', port))",
      udp: "socket(AF_INET, SOCK_DGRAM)",
      raw: "socket(AF_INET, SOCK_RAW, 1)",
      datagrams: "socketpair(AF_UNIX, SOCK_DGRAM)",
      path: "socket(AF_UNIX).connect(path)",
      pathThroughLink: "os.symlink(path, 'link'); socket(AF_UNIX).connect('link')",
      abstract: "socket(AF_UNIX).connect(abstract)",
      ring: "call(425, 1, bytes(120))",
      byName: "getaddrinfo('wanted.invalid', 443)",
    };
    const policy = { hosts: [`localhost:${open_port}`] };
    const variables = { open_port, port, path, abstract };
    const { outcomes, denials, habitual } = await outcomesOf(method, attempts, policy, variables);

    expect(namesOf(outcomes, "done")).toEqual(["allowed", "withTimeout", "own", "ownPath"]);
    expect(closed.map(({ visits }) => visits)).toEqual([0, 0, 0]);
    expect(habitual).toContain("a UDP socket");
    expect(new Set(denials)).toEqual(
      new Set(
        [`127.0.0.1:${port}`, path, "an abstract Unix socket", "wanted.invalid"].map((each) => `connect ${each}`),
      ),
    );
  });

  test("it signals its own children, and neither its launcher nor a stranger", async () => {
    const stranger = spawn("sleep", ["60"]);
    onTestFinished(() => void stranger.kill());
    const attempts = {
      child: "child = subprocess.Popen(['sleep', '60']); child.kill(); assert child.wait() == -9",
      group:
        "child = subprocess.Popen(['sleep', '60'], start_new_session=True); os.killpg(child.pid, 9); assert child.wait() == -9",
      stranger: "os.kill(stranger, 9)",
      launcher: "os.kill(os.getppid(), 9)",
      variables: "open(f'/proc/{stranger}/environ').read()",
    };
    const { outcomes } = await outcomesOf(method, attempts, {}, { stranger: stranger.pid });

    expect(namesOf(outcomes, "done")).toEqual(["child", "group"]);
    expect(stranger.signalCode).toBeNull();
  });
});

test("a process that reports its own reads is not asked about them, and the programs that it starts are", async () => {
  const folder = scratchFolder({ own: "", child: "", sqlite: "" });
  const attempts = {
    own: "open(folder + '/own')",
    sqlite: "os.open(folder + '/sqlite', os.O_NOFOLLOW)",
    child: "subprocess.run([sys.executable, '-c', f'open(\"{folder}/child\")'], capture_output=True)",
  };
  const { denials } = await outcomesOf(here, attempts, { reportsOwnReads: true }, { folder });

  // Under a hard limit on the stack, it is asked about all.
  const isUnlimited = /Max stack size\s+\S+\s+unlimited/.test(readFileSync("/proc/self/limits", "utf8"));
  const seen = [...(isUnlimited ? [] : ["own"]), "sqlite", "child"];
  expect(denials).toEqual(seen.map((name) => `read ${folder}/${name}`));
});

test("a socket keeps its options as it connects, unless a filter around the kit forbids borrowing it", async () => {
  const keeps = `server = serving('127.0.0.1', 0); client = socket(); client.setsockopt(SOL_SOCKET, SO_KEEPALIVE, 1)
client.connect(server.getsockname()); client.getsockopt(SOL_SOCKET, SO_KEEPALIVE) or os.stat('lost')`;
  const { outcomes } = await outcomesOf(here, { keeps }, {});

  const isFiltered = !readFileSync("/proc/self/status", "utf8").includes("Seccomp:\t0");
  expect(isFiltered ? ["done", "ENOENT"] : ["done"]).toContain(outcomes.keeps);
});

test("under the Node guard, a child's server is reached, and a socket in a closed folder is a denial", async () => {
  const closed = scratchFolder();
  const own = scratchFolder({
    "server.cjs": `const server = require("net").createServer((socket) => socket.end("hello"));
      server.listen(0, "127.0.0.1", () => console.log(String(server.address().port)));`,
    "plugin.mjs": `import { spawn } from "node:child_process";
      import { once } from "node:events";
      import net from "node:net";
      const child = spawn(process.execPath, ["server.cjs"]);
      const [port] = await once(child.stdout, "data");
      const answer = await once(net.connect(Number(port), "127.0.0.1"), "data").catch((error) => error.code);
      child.kill();
      const [{ code }] = await once(net.createServer().listen(${JSON.stringify(join(closed, "s"))}), "error");
      console.log(String(answer), code);`,
  });
  const eventsFile = join(own, "events.jsonl");
  const options = { eventsFile, allowedHosts: [], writable: [own], isDescendant: true };
  const command = {
    name: "Node",
    file: process.execPath,
    args: ["--import", pathToFileURL(builtFile("tap/node/guards.js")).href, "plugin.mjs"],
    cwd: own,
    env: { [PRELOAD_VARIABLE]: JSON.stringify(options) },
  };
  const policy = { reads: [], hosts: [], writes: [own], denialsFile: eventsFile };
  const { output } = await runProcess(confinedBy(here, command, policy));

  expect(output.lines()).toEqual(["hello EACCES"]);
  expect(denialsIn(eventsFile)).toContainEqual(expect.objectContaining({ act: "write", target: join(closed, "s") }));
});

test("git reads a repository's status without asking to write", async () => {
  const folder = scratchFolder({ file: "" });
  await runProcess({ name: "git", file: "sh", args: ["-c", "git init && git add file && touch file"], cwd: folder });
  const status =
    "subprocess.run(['git', '-C', folder, 'status'], env={**os.environ, 'HOME': '.', 'XDG_CONFIG_HOME': '.'}, capture_output=True, check=True)";
  const { outcomes, denials } = await outcomesOf(here, { status }, { reads: [folder] }, { folder });

  expect(outcomes).toEqual({ status: "done" });
  expect(denials).toEqual([]);
});

describe("the launcher", () => {
  const start = (script, cwd = scratchFolder()) =>
    confinedBy(here, { name: "It", file: "sh", args: ["-c", script], cwd }, { reads: [], writes: [cwd], hosts: [] });
  const DAEMON =
    "(setsid sh -c 'echo $$ > id.new; mv id.new id; exec sleep 60' &); until [ -e id ]; do sleep 0.05; done";
  const isAlive = (folder) => {
    const stat = `/proc/${readFileSync(join(folder, "id"), "utf8").trim()}/stat`;
    return existsSync(stat) && !readFileSync(stat, "utf8").includes(") Z ");
  };

  test.each([
    ["exit 7", "exited with status 7"],
    ["kill -TERM $$", "was ended by SIGTERM"],
    ["kill -KILL $$", "was ended by SIGKILL"],
  ])("ends as its process does after %s, and takes a daemon with it", async (ending, description) => {
    const folder = scratchFolder();
    expect((await runProcess(start(`${DAEMON}; ${ending}`, folder))).description).toBe(description);
    expect(isAlive(folder)).toBe(false);
  });

  test("hands a request to stop on", async () => {
    const started = startProcess(start("trap 'exit 5' TERM; echo ready; while :; do sleep 0.05; done"));
    await started.waitUntil("ready", () => started.output.lines().includes("ready"), 30_000);
    process.kill(started.pid, "SIGTERM");
    expect((await started.ended).code).toBe(5);
  });

  test("ends a daemon when the kit is killed and no janitor is left", async () => {
    const folder = scratchFolder();
    const kit = spawn(process.execPath, [
      "--input-type=module",
      "-e",
      `import { spawn } from "node:child_process";
      import { confinedBy } from "${pathToFileURL(builtFile("confinement/method.js")).href}";
      const [method, script, cwd] = JSON.parse(process.argv[1]);
      const { file, args, env } = confinedBy(method, { file: "sh", args: ["-c", script], cwd }, { reads: [], writes: [cwd], hosts: [] });
      spawn(file, args, { cwd, env, detached: true });`,
      JSON.stringify([here, `${DAEMON}; sleep 60`, folder]),
    ]);
    await vi.waitUntil(() => existsSync(join(folder, "id")), { timeout: 30_000 });
    expect(isAlive(folder)).toBe(true);

    kit.kill("SIGKILL");

    await vi.waitUntil(() => !isAlive(folder), { timeout: 30_000 });
  });
});
