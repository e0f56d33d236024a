/** Bad input or a refused move. Nothing was changed, and the message names the cause and the next step. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether a system call failed with one of these codes, such as ENOENT. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** Also recognises the complaint of a program such as git. */
export function isDiskFull(error: unknown): boolean {
  return (
    hasCode(error, 'ENOSPC', 'EDQUOT') ||
    (error instanceof Error &&
      error.name === 'GitError' &&
      /No space left on device|Out of diskspace|quota exceeded/i.test(error.message))
  );
}

/** The message at the bottom of a chain of causes, where Temporal keeps the one that was thrown. */
export function rootMessage(error: unknown): string {
  return error instanceof Error && error.cause instanceof Error ? rootMessage(error.cause) : messageOf(error);
}
