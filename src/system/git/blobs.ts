import { createReadStream } from 'node:fs';
import { join, resolve } from 'node:path';
import { entryAt } from '../../base/files.js';
import { GitError, type GitPlace, git, gitStream, objectId } from './git.js';

const WINDOW_CHARACTERS = 4 * 1024 * 1024;
/** As long as the longest secret, so that each is whole in some window. */
const OVERLAP_CHARACTERS = 128 * 1024;
const LFS_POINTER = /^version https:\/\/git-lfs\.\S+\n(?:ext-.*\n)*oid sha256:((..)(..)[0-9a-f]{60})\n/;

/** A part of a file, with one character for each byte. Zero bytes are left out, so that UTF-16 reads as ASCII does. */
export interface Window {
  id: string;
  text: string;
  /** The number of its first line. */
  line: number;
}

/** The contents of these blobs, of any size, in flat memory. One that points into Git LFS is followed, if that is here. */
export async function* windowsOf(place: GitPlace, ids: string[]): AsyncGenerator<Window> {
  if (!ids.length) return;
  let objects: string | undefined;
  for await (const window of overlapping(contentsOf(place, ids))) {
    yield window;
    const [, name = '', first = '', second = ''] = LFS_POINTER.exec(window.text) ?? [];
    if (!/^[0-9a-f]{64}$/.test(name)) continue;
    objects ??= resolve(place.root, await git(place, ['rev-parse', '--git-common-dir']), 'lfs', 'objects');
    const file = join(objects, first, second, name);
    if (entryAt(file)?.isFile()) yield* overlapping(contentOfFile(window.id, file));
  }
}

interface Piece {
  id: string;
  bytes: Buffer;
}

async function* contentsOf(place: GitPlace, ids: string[]): AsyncGenerator<Piece> {
  const input = [...new Set(ids)].map((id) => `${objectId(id)}\n`).join('');
  let unread: Buffer = Buffer.alloc(0);
  let id = '';
  let left = 0;
  for await (const chunk of gitStream(place, ['cat-file', '--batch', '--buffer'], input)) {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length) {
      if (left) {
        const bytes = unread.subarray(0, left);
        unread = unread.subarray(bytes.length);
        left -= bytes.length;
        yield { id, bytes };
        continue;
      }
      const end = unread.indexOf('\n');
      if (end === -1) break;
      const [name = '', type, size] = unread.toString('latin1', 0, end).split(' ');
      if (type !== 'blob') throw new GitError(`git cannot read the file ${name}: it is ${type}.`);
      id = name;
      // A newline follows the content.
      left = Number(size) + 1;
      unread = unread.subarray(end + 1);
    }
  }
}

async function* contentOfFile(id: string, file: string): AsyncGenerator<Piece> {
  for await (const bytes of createReadStream(file)) yield { id, bytes };
}

async function* overlapping(pieces: AsyncIterable<Piece>): AsyncGenerator<Window> {
  let window: Window | undefined;
  for await (const { id, bytes } of pieces) {
    if (window && window.id !== id) yield window;
    if (window?.id !== id) window = { id, text: '', line: 1 };
    if (window.text.length >= WINDOW_CHARACTERS) {
      yield window;
      const passedLines: number = window.text.slice(0, -OVERLAP_CHARACTERS).split('\n').length - 1;
      window = { id, text: window.text.slice(-OVERLAP_CHARACTERS), line: window.line + passedLines };
    }
    window.text += bytes.toString('latin1').replace(/\0+/g, '');
  }
  if (window) yield window;
}
