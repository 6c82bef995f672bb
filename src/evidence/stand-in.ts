/** The address that made-up settings and answers lead to. No resolver knows a name that ends in `.invalid`. */
export const STAND_IN_HOST = "stand-in.invalid";
export const STAND_IN_URL = `https://${STAND_IN_HOST}`;

/** One pixel, wherever an image is made up. */
export const PNG_IN_BASE64 =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
