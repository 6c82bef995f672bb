// RFC 2606, RFC 5737 and RFC 3849. `localhost` is left out: something may be listening there.
const RESERVED_NAME = /(?:^|\.)(?:invalid|test|example|example\.(?:com|net|org))\.?$/i;
const RESERVED_IP = /^(?:(?:192\.0\.2|198\.51\.100|203\.0\.113)\.\d+$|\[?2001:0?db8:)/i;

/** Whether a name or an address is one that reaches nobody, as those are that the kit makes up. */
export function isReservedHost(host: string): boolean {
  return RESERVED_NAME.test(host) || RESERVED_IP.test(host);
}
