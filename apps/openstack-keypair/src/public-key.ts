// OpenSSH public keys as text: a type, a base64 blob and a comment on each line.
import { createHash } from 'node:crypto';

export const MAX_KEY_LENGTH = 32_768;

const FIRST_KEY = /^(\S+)[ \t]+([A-Za-z0-9+/]+={0,2})(\s|$)/;

/** Whether the text starts with a key of any type. Which types are acceptable is for Nova to say. */
export function isPublicKey(text: string): boolean {
  if (text.length > MAX_KEY_LENGTH || text.includes('PRIVATE KEY-----')) return false;
  const [, type, encoded] = FIRST_KEY.exec(text.trim()) ?? [];
  if (!type || !encoded) return false;
  const blob = Buffer.from(encoded, 'base64');
  const end = 4 + type.length;
  return blob.length > end && blob.readUInt32BE() === type.length && blob.toString('latin1', 4, end) === type;
}

/** Comments and spacing do not count. Nova's fingerprint is no use here: it covers only the first line. */
export function sameKey(one: string | undefined, other: string | undefined): boolean {
  return one !== undefined && other !== undefined && blobsOf(one) === blobsOf(other);
}

/** Equal for texts of the same key. */
export function keyDigest(text: string): string {
  return createHash('sha256').update(blobsOf(text)).digest('hex');
}

function blobsOf(text: string): string {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => line.split(/\s+/)[1] ?? line)
    .join(' ');
}
