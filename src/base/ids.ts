import { createHash, randomBytes } from 'node:crypto';
import { slug } from './text/plain.js';

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Any id as one safe word for a folder or a ref. Ids can come from Temporal, where they are free text. */
export function safeName(id: string): string {
  return /^[a-z0-9][a-z0-9_-]{0,99}$/.test(id) ? id : `${slug(id, 60) || 'run'}-${sha256(id).slice(0, 6)}`;
}

/** A readable id such as "001-fix-add-k3f9". */
export function newId(name: string): string {
  const suffix = [...randomBytes(4)].map((byte) => '23456789abcdefghjkmnpqrstuvwxyz'[byte % 31]).join('');
  return `${slug(name) || 'run'}-${suffix}`;
}
