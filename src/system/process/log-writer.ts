import { closeSync, fsyncSync, openSync, writeSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../base/errors.js';
import type { JobSpec } from './job-files.js';

const NEWLINE = 10;
const CUT = '\n[… output cut …]\n';
const LONGEST_MATCH = 16_384;

/** Copies a stream to a file in flat memory, without the concealed values and, past a size, without its middle. */
export class LogWriter {
  lines = 0;
  truncated = false;
  /** Whether it is waiting for the stream, and not for the disk. */
  idle = true;
  private written = 0;
  private ending: Buffer = Buffer.alloc(0);
  private readonly secrets: { value: string; mark: string }[];
  private readonly keepBytes: number;
  private readonly wanted: RegExp | undefined;
  private readonly decoder = new StringDecoder();
  private recent = '';
  private match = '';

  constructor(
    private readonly path: string,
    {
      conceal,
      numberMarks,
      keepMatch,
      keepBytes = Number.POSITIVE_INFINITY,
    }: Pick<JobSpec, 'conceal' | 'numberMarks' | 'keepBytes' | 'keepMatch'>,
  ) {
    this.keepBytes = keepBytes;
    this.wanted = keepMatch ? new RegExp(keepMatch, 'g') : undefined;
    // Latin-1 maps bytes to characters one to one, so a chunk may end anywhere.
    this.secrets = spellingsOf(conceal)
      .map((value, index) => ({
        value: Buffer.from(value).toString('latin1'),
        mark: numberMarks ? `[redacted#${index}]` : '[redacted]',
      }))
      .sort((a, b) => b.value.length - a.value.length);
  }

  async copy(stream: Readable): Promise<void> {
    const file = await whenThereIsRoom(() => openSync(this.path, 'w', 0o600));
    let held = '';
    try {
      for await (const chunk of stream as AsyncIterable<Buffer>) {
        let text = held + chunk.toString('latin1');
        for (const { value, mark } of this.secrets) text = text.replaceAll(value, mark);
        const safe = text.length - this.unfinishedSecretLength(text);
        held = text.slice(safe);
        await this.keep(file, Buffer.from(text.slice(0, safe), 'latin1'));
      }
    } catch (error) {
      if (!hasCode(error, 'ERR_STREAM_PREMATURE_CLOSE')) throw error;
    }
    await this.keep(file, Buffer.from(held, 'latin1'));
    if (this.truncated) await this.append(file, Buffer.from(this.match ? CUT + this.match + CUT : CUT));
    await this.append(file, this.ending);
    // The exit record that follows must never outlast, in a power cut, the events that it stands for.
    await whenThereIsRoom(() => fsyncSync(file));
    closeSync(file);
  }

  private unfinishedSecretLength(text: string): number {
    const longest = this.secrets[0]?.value.length ?? 0;
    for (let length = Math.min(longest - 1, text.length); length > 0; length--) {
      const ending = text.slice(-length);
      if (this.secrets.some(({ value }) => value.startsWith(ending))) return length;
    }
    return 0;
  }

  private async keep(file: number, bytes: Buffer): Promise<void> {
    for (let at = bytes.indexOf(NEWLINE); at !== -1; at = bytes.indexOf(NEWLINE, at + 1)) this.lines++;
    this.lookForMatch(bytes);
    const beginning = bytes.subarray(0, Math.min(bytes.length, this.keepBytes - this.written));
    this.written += beginning.length;
    await this.append(file, beginning);
    if (beginning.length === bytes.length) return;
    const rest = Buffer.concat([this.ending, bytes.subarray(beginning.length)]);
    this.truncated ||= rest.length > this.keepBytes;
    this.ending = rest.subarray(-this.keepBytes);
  }

  private lookForMatch(bytes: Buffer): void {
    if (!this.wanted || this.match) return;
    const text = this.recent + this.decoder.write(bytes);
    // One at either end may be part of a longer word. The next chunk, or the kept beginning, has it again.
    const whole = [...text.matchAll(this.wanted)].find(
      ({ 0: found, index }) => index > 0 && index + found.length < text.length,
    );
    this.match = whole?.[0] ?? '';
    this.recent = text.slice(-LONGEST_MATCH);
  }

  private async append(file: number, bytes: Buffer): Promise<void> {
    this.idle = false;
    for (let done = 0; done < bytes.length; ) done += await whenThereIsRoom(() => writeSync(file, bytes, done));
    this.idle = true;
  }
}

/** A log with numbered marks as it was printed. Without the values, each mark only loses its number. */
export function revealed(log: string, concealed: string[] = []): string {
  const spellings = spellingsOf(concealed);
  return log.replace(/\[redacted#(\d+)\]/g, (_, index: string) => spellings[Number(index)] ?? '[redacted]');
}

/** JSON events spell a value escaped. */
function spellingsOf(values: string[]): string[] {
  return values.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]);
}

/** A full disk holds a job up instead of losing what it paid for. */
export async function whenThereIsRoom<T>(write: () => T): Promise<T> {
  for (;;) {
    try {
      return write();
    } catch (error) {
      if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
      await sleep(500);
    }
  }
}
