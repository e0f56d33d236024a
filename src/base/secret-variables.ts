// Which names and values are secret. The environment and the files that hold settings are judged alike.

export interface Secret {
  /** What a person calls it, such as "SMTP_PASSWORD in .env". */
  name: string;
  value: string;
  /** False for what may well be harmless, such as the address in AUTH_URL. That is redacted, and blocks nothing. */
  isCredential: boolean;
}

/** A shorter value would redact innocent text too. */
export const SHORTEST_SECRET = 8;

const SECRET_WORD = /TOKEN(?!IZ)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|API_?KEY|WEBHOOK/i;
const SECRET_PART = /(^|_)(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|DSN|COOKIE)(_|$)|_PWD$/i;
/** AUTH_PROVIDER and TOKEN_TYPE are only about a secret, so a plain word in them is none. */
const ABOUT_A_SECRET =
  /_(PROVIDER|TYPE|MODE|METHOD|SCHEME|STRATEGY|BACKEND|DRIVER|NAME|HEADER|PREFIX|ALGORITHM|REALM)$/i;
const NO_CREDENTIAL =
  /(^|_)(PUBLIC|PUBLISHABLE)_|_(ID|USER|USERNAME|EMAIL|FILE|PATH|DIR|HOST|DOMAIN|ISSUER|AUDIENCE|SCOPES?|REGION|TTL|EXPIRY|EXPIRATION|EXPIRES(_IN|_AT)?|LIFETIME|TIMEOUT|VERSION)$/i;
const URL_PASSWORD = /:\/\/([^/\s:@]*):([^/\s@]+)@/;
const STOCK_WORD = /^(postgres|password|changeme|localhost|development|production|disabled|required|undefined)$/i;
const NUMBER_OR_PATH = /^(\d{1,9}|(\/[\w.@-]+){2,}|(\.\.?|~)(\/[\w.@-]+)+)$/;
const PLACEHOLDER = /example|placeholder|change[_ -]?(me|this)|replace[_ -]?me|\byour[_ -]|x{6}|^<.*>$/i;
const FILE_NAME = /^[\w./-]+\.(json|pem|key|p12|jks|crt|ya?ml|txt)$/;
const PLAIN_WORDS = /^([a-z_.:-]+|[A-Z_.:-]+)$/;

export function isSecret(name: string, value = ''): boolean {
  // These name git settings, and git fails without them.
  if (/^GIT_CONFIG_KEY_\d+$/.test(name)) return false;
  return SECRET_WORD.test(name) || SECRET_PART.test(name) || URL_PASSWORD.test(value);
}

/** A variable's secrets: its value, and the password in it if it is an address. */
export function secretsOfVariable(name: string, value: string): Secret[] {
  if (!isSecret(name, value) || (ABOUT_A_SECRET.test(name) && /^[a-z_.-]+$/i.test(value))) return [];
  const password = passwordIn(value);
  return [
    { name, value, isCredential: isCredential(name, value) },
    { name, value: password, isCredential: !isPlaceholder(password) },
  ].filter((secret) => isWorthHiding(secret.value));
}

export function isWorthHiding(value: string): boolean {
  return value.length >= SHORTEST_SECRET && !STOCK_WORD.test(value) && !NUMBER_OR_PATH.test(value);
}

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value);
}

/** Whether the name says that its value only describes a secret, or is meant to be seen. */
export function namesNoCredential(name: string): boolean {
  return ABOUT_A_SECRET.test(name) || NO_CREDENTIAL.test(name);
}

function isCredential(name: string, value: string): boolean {
  if (namesNoCredential(name) || FILE_NAME.test(value)) return false;
  const [, afterHost] = /^\w[\w+.-]*:\/\/[^/]*(.*)/.exec(value) ?? [];
  // An address is a credential if it has a generated part, as a webhook's has.
  if (afterHost !== undefined) return /\w{16}|[0-9a-f-]{36}/.test(afterHost) && /\d/.test(afterHost);
  if (isPlaceholder(value)) return false;
  // People choose passwords that are words, but CACHE_KEY=user_sessions is none.
  return !PLAIN_WORDS.test(value) || SECRET_WORD.test(name) || /PASS|PWD/i.test(name) || /[a-z]{20}/i.test(value);
}

/** Empty if the password only repeats the user's name, which is often the project's. */
function passwordIn(url: string): string {
  const [, user, password = ''] = URL_PASSWORD.exec(url) ?? [];
  return password === user ? '' : password;
}
