/** A model reads a thousandth of this. The host copies a result many times on its main thread, and would stall. */
const MAX_RESULT_MB = 128;
const BYTES_PER_VALUE = 8;

/** The limit, if a result is past it. A character counts as a byte, and an object once however often it occurs. */
export function exceededLimitMb(result: unknown): number | undefined {
  const objects = new Set<object>();
  let room = MAX_RESULT_MB * 1_000_000;
  const count = (value: unknown): void => {
    room -= typeof value === "string" ? value.length : ArrayBuffer.isView(value) ? value.byteLength : BYTES_PER_VALUE;
    if (isPlainData(value)) objects.add(value);
  };
  try {
    count(result);
    for (const object of objects) {
      for (const value of Array.isArray(object) ? object : Object.values(object)) {
        count(value);
        if (room < 0) return MAX_RESULT_MB;
      }
    }
  } catch {
    // A getter that throws is for the host to meet.
  }
  return room < 0 ? MAX_RESULT_MB : undefined;
}

/** An instance of a class, such as a client, can lead to the whole heap. */
function isPlainData(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  return Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value) as object | null);
}
