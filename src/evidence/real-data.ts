const OF_THE_SYSTEM =
  /^\/(private\/)?(bin|sbin|usr|lib\w*|etc|dev|proc|sys|nix|snap|System|Applications|opt\/homebrew)\//;
const CODE = /\/node_modules(\/|$)|\/(package|tsconfig)\.json$|\.([cm]?[jt]sx?|node|wasm|map)$/;

/** Whether an absolute path may hold somebody's records. A folder as general as /tmp holds nobody's. */
export function mayHoldData(path: string): boolean {
  return /^\/[^/]+\/[^/]|^\/(data|srv)\/?$/.test(path) && !OF_THE_SYSTEM.test(path) && !CODE.test(path);
}
