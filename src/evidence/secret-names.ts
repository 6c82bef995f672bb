// A name says where to make a key up. It never says that a value which the user supplied is no secret.

const SECRET_NAME =
  /(password|passwd|passphrase|secret|token|credential|authorization|cookie|(api|access|private|secret|signing|license)key)s?$/;
// Too short to be looked for within a word, such as "bypass". `PWD` alone is the shell's folder.
const PASSWORD_WORD = /(^|[^A-Za-z])([Pp]ass|PASS|[Pp]wd)$|[a-z\d](Pass|Pwd)$|[_-]PWD$|^(PG|DB)PASS$/;
// Vendors also call counts and cursors tokens.
const COUNT_NAME = /(max|input|output|total)tokens?$/;
const CURSOR_NAME = /(page|next|sync|continuation)tokens?$/;
const SECRET_IN_QUERY = /(^|[_-])(sig|signature|auth|jwt|pass|pwd|app_?id|app_?key|sid|session-id|code_verifier)$/i;

export function isSecretName(name: string): boolean {
  return soundsSecret(name) && !CURSOR_NAME.test(lettersOf(name));
}

/** Among settings, any "key" or "page token" is a credential; among a tool's arguments it seldom is. */
export function isSecretSetting(name: string): boolean {
  return soundsSecret(name) || /([a-z_-]Key|(^|[_-])(key|KEY))$/.test(name);
}

/** Worth making a key up for. "Tokens" are nearly always a count. */
export function isKeyName(name: string): boolean {
  return isSecretSetting(name) && !/tokens$/i.test(name);
}

function soundsSecret(name: string): boolean {
  return PASSWORD_WORD.test(name) || (SECRET_NAME.test(lettersOf(name)) && !COUNT_NAME.test(lettersOf(name)));
}

function lettersOf(name: string): string {
  return name.toLowerCase().replaceAll(/[^a-z]/g, "");
}

export function isSecretInQuery(name: string): boolean {
  return isSecretSetting(name) || SECRET_IN_QUERY.test(name);
}

/** The part of some data that stands under a secret's name, such as `apiKey` or `password`. */
export function namedSecretsIn(data: unknown, isSecret = isSecretSetting): Record<string, unknown> {
  const entries = Object.entries(typeof data === "object" && data !== null ? data : {}).flatMap(([name, value]) => {
    const found: unknown = isSecret(name) ? value : namedSecretsIn(value, isSecret);
    const isPin = typeof found === "number" && isSecretName(name) && isKeyName(name);
    return typeof found === "string" || isPin || Object.keys(found ?? {}).length > 0 ? [[name, found] as const] : [];
  });
  return Object.fromEntries(entries);
}
