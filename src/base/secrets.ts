interface SecretKind {
  type: string;
  /** Where there are groups, the last ends the match and is the secret; the rest is its context. */
  pattern: RegExp;
  accepts?: (value: string) => boolean;
}

const REDACTED = '[redacted]';
/** A shorter known value, such as "1" or "true", would blank ordinary words. */
const SHORTEST_KNOWN_VALUE = 6;

/** Each pattern starts at a fixed word and has bounded or final repeats, so a scan takes linear time. */
const KINDS: SecretKind[] = [
  {
    type: 'private key',
    pattern:
      /-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?:(?:\s|\\[nr]){1,80}(?:[A-Za-z0-9+/=]{16,8192}|(?:Proc-Type|DEK-Info|Version): [^\n\\]{1,80})){1,400}(?:[\s\w+/=\\]{0,120}-----END [A-Z ]{1,48}-----)?/g,
  },
  { type: 'AWS access key', pattern: /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g },
  { type: 'GitHub token', pattern: /\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})/g },
  { type: 'GitLab token', pattern: /\bglpat-[\w-]{20,}/g },
  { type: 'npm token', pattern: /\bnpm_[A-Za-z0-9]{36,}/g },
  { type: 'PyPI token', pattern: /\bpypi-AgE[\w-]{40,}/g },
  { type: 'Hugging Face token', pattern: /\bhf_[A-Za-z0-9]{34,}/g },
  { type: 'Slack token', pattern: /\bxox[abeprs]-\d[\w-]{10,}/g },
  { type: 'Slack webhook', pattern: /hooks\.slack\.com\/services\/(T[\w/]{20,})/g },
  { type: 'Stripe key', pattern: /\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}/g },
  { type: 'Google API key', pattern: /\bAIza[\w-]{35,}/g },
  { type: 'API key', pattern: /(?<![\w-])sk-[\w-]{20,}/g, accepts: (value) => /[A-Z\d]/.test(value) },
  { type: 'JSON Web Token', pattern: /(?<![\w-])eyJ[\w-]{8,4096}\.eyJ[\w-]{8,8192}\.[\w-]{8,}/g },
  {
    type: 'password in a URL',
    // One that repeats the user's name is a test database's, and often the project's name too.
    pattern: /:\/\/([^\s:/@]{0,128}):(?!\1@)([^\s/@]{3,256})(?=@)/g,
    accepts: (value) => !/^[$<{%*[]|^(?:pass(?:word)?|secret|postgres|test|example|change[_-]?me|x+)$/i.test(value),
  },
  { type: 'authorization header', pattern: /\b(?:Bearer|Basic) ([\w.~+/=-]{20,})/g, accepts: looksRandom },
  {
    type: 'assigned secret',
    pattern:
      /(?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key)\\?["']? {0,3}[:=] {0,3}\\?["']?([\w+/=!@#%^~-]{12,})/gi,
    accepts: looksRandom,
  },
];

/** Where the text holds something that looks like a credential. The value is never returned. */
export function findSecrets(text: string): { type: string; line: number }[] {
  return findTokens(text).map(({ type, line }) => ({ type, line }));
}

/** The same, with where each starts and ends. */
export function findTokens(text: string): (Span & { line: number })[] {
  let line = 1;
  let counted = 0;
  return merged(secretSpans(text)).map((span) => {
    for (; counted < span.start; counted++) if (text[counted] === '\n') line++;
    return { ...span, line };
  });
}

/** The text without its credentials: those that look like one, and the given values wherever they stand. */
export function redact(text: string, knownValues: readonly string[] = []): string {
  return blanked(text, [...secretSpans(text), ...knownValues.flatMap((value) => occurrences(text, value))]);
}

/** The text with a mark in place of each of these stretches. They may overlap. */
export function blanked(text: string, spans: Stretch[]): string {
  let result = '';
  let copied = 0;
  for (const { start, end } of merged(spans)) {
    result += text.slice(copied, start) + REDACTED;
    copied = end;
  }
  return result + text.slice(copied);
}

export interface Stretch {
  start: number;
  end: number;
}

interface Span extends Stretch {
  type: string;
}

function secretSpans(text: string): Span[] {
  const spans: Span[] = [];
  for (const { type, pattern, accepts } of KINDS) {
    for (const match of text.matchAll(pattern)) {
      const value = String(match.at(-1));
      const end = match.index + match[0].length;
      if (accepts?.(value) ?? true) spans.push({ type, start: end - value.length, end });
    }
  }
  return spans;
}

function occurrences(text: string, value: string): Span[] {
  const spans: Span[] = [];
  if (value.length < SHORTEST_KNOWN_VALUE) return spans;
  for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
    spans.push({ type: 'known value', start, end: start + value.length });
  }
  return spans;
}

function merged<T extends Stretch>(spans: T[]): T[] {
  const result: T[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else result.push(span);
  }
  return result;
}

/** Identifiers such as `sha256Digest` have one run of digits at most; generated values have several. */
export function looksRandom(value: string): boolean {
  const digitRuns = value.match(/\d+/g)?.length ?? 0;
  return digitRuns >= 2 && /[a-z]/i.test(value) && !/example|placeholder|changeme|your[_-]|xxxx/i.test(value);
}
