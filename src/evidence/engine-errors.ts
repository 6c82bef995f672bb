/** The engine's words for programming errors, and the fix for each. Words alone never show that the engine raised one. */
const KINDS: [words: RegExp, fix: string][] = [
  [
    /Cannot find (module|package) '([./]|[^']*\.[cm]?[jt]s(on)?')|^ENOENT\b/,
    'correct the path, or build the file and ship it ("files" in package.json)',
  ],
  [/plugin-sdk/, "import only SDK paths and names that this release exports (see exports in its package.json)"],
  [
    /Cannot find (module|package) '/,
    'list the package under "dependencies" (development dependencies are not installed), and install it',
  ],
  [
    /\S is not a (function|constructor)\b|does not provide an export named|is not defined by "exports"/,
    "check the name's spelling, and that the value or the installed version of its module has it",
  ],
  [/\b(require|__dirname|__filename) is not defined/, "an ES module lacks that name, so use import and import.meta"],
  [/^[\w$]+ is not defined/, "import or declare that name, or take it from the parameters"],
  [
    /Cannot (read|set|create) propert(y|ies) |Cannot destructure|Cannot convert undefined or null|Cannot use 'in' operator|\S is not (async )?iterable|requires \.\.\.iterable|called on null or undefined|must be .{1,200} Received (undefined|null)/,
    "check that the value is there before using it",
  ],
  [/Cannot access '[\w$]+' before initialization/, "declare it before its first use, and look for an import cycle"],
  [
    /Assignment to constant variable|Cannot assign to read only property|object is not extensible/,
    "assign to a variable or a copy of your own",
  ],
  [/Cannot (read|write) private member|called on incompatible receiver/, "bind the method to its instance"],
  [/cannot be invoked without 'new'/, "call the class with new"],
  [/Maximum call stack size/, "end the recursion"],
  [
    /Converting circular structure to JSON|Do not know how to serialize a BigInt|Cannot mix BigInt/,
    "serialise plain data only, with no cycle or BigInt",
  ],
];

export function fixForProgrammingError(message: string): string | undefined {
  return KINDS.find(([words]) => words.test(message))?.[1];
}
