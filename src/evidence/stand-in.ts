/** The address that made-up settings and answers lead to. No resolver knows a name that ends in `.invalid`. */
export const STAND_IN_HOST = "stand-in.invalid";
export const STAND_IN_URL = `https://${STAND_IN_HOST}`;
