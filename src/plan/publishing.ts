// What a plan's text says that matters once it leaves this machine.

/** A model's word that a plan is harmless is not enough. Asking once too often costs little. */
const SENSITIVE =
  /securit|vulnerab|exploit|inject|traversal|bypass|credential|password|secret|\b(CVE|XSS|CSRF|SSRF|RCE)\b|\[redacted\]/i;
const ISSUE_FIELD = /^[-*+ \t]*(?:\*\*)?Issue(?:\*\*:|:\*\*|:)[ \t]*<?(https?:\/\/[^\s<>]+\/issues\/\d+)/im;

export function mayDescribeAWeakness(text: string): boolean {
  return SENSITIVE.test(text);
}

/** The address in its "Issue" field. */
export function issueOf(text: string): string | null {
  return ISSUE_FIELD.exec(text)?.[1] ?? null;
}
