/** The address that made-up settings and answers lead to. No resolver knows a name that ends in `.invalid`. */
export const STAND_IN_HOST = "stand-in.invalid";
export const STAND_IN_URL = `https://${STAND_IN_HOST}`;

/** One pixel, wherever an image is made up. */
export const PNG_IN_BASE64 =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** On every answer of a mock, so that the kit tells it from any other service, and on the kit's health check. */
export const MOCK_HEADER = "x-dispatch-probe-mock";

/** What the stand-in answers where a call is repeated to see the service fail. No client tries again after a 400. */
export const FAILURE = {
  status: 400,
  contentType: "application/json",
  body: '{"error":"rejected","message":"rejected"}',
};

/** How each id of the stand-in's starts. Most checks of an id accept a UUID. */
export const ID_START = "57a4d1d0";
