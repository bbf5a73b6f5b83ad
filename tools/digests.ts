// The file that `npm run package -- --digests` takes.
import { readFileSync } from 'node:fs';
import { messageOf } from './install/http.ts';
import { UserError } from './workspace.ts';

/** Adds an image's digest to its name, if the digest is known. */
export type Pin = (image: string) => string;

/** Digests by `name:tag`, each with where it was read. */
export type Digests = ReadonlyMap<string, { readonly digest: string; readonly place: string }>;

export function readDigests(file: string): Digests {
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new UserError(`--digests takes a file, and "${file}" cannot be read: ${messageOf(error)}`);
  }
  return parseDigests(text, file);
}

export function parseDigests(text: string, file: string): Digests {
  if (text.includes('\0')) throw new UserError(`${file} is not UTF-8 text. If it is UTF-16, save it as UTF-8.`);
  const digests = new Map<string, { digest: string; place: string }>();
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const line = raw.replace(/#.*/, '').trim();
    if (line === '') continue;
    const place = `${file}, line ${index + 1}`;
    const { image, digest } = parseLine(line, place);
    const earlier = digests.get(image);
    if (earlier && earlier.digest !== digest)
      throw new UserError(`${place}: ${image} has another digest in ${earlier.place}.`);
    digests.set(image, earlier ?? { digest, place });
  }
  if (digests.size === 0) throw new UserError(`${file} names no image.`);
  return digests;
}

function parseLine(line: string, place: string): { image: string; digest: string } {
  const refuse = (cause: string): UserError =>
    new UserError(`${place}: "${line}" ${cause}. Write one name:tag@sha256:DIGEST on each line.`);
  const [image = '', digest, ...more] = line.split('@');
  if (digest === undefined) throw refuse('has no digest');
  if (more.length > 0 || !/^[\w.:/[\]-]+$/.test(image)) throw refuse('is not the name of one image');
  if (!/^sha256:[\da-f]{64}$/i.test(digest)) throw refuse('needs sha256: and 64 hexadecimal digits after the @');
  if (!/:[\w.-]+$/.test(image)) throw refuse('has no tag');
  return { image, digest: digest.toLowerCase() };
}

/** `asked` gathers every image that `pin` is called with. */
export function pinning(digests: Digests): { readonly pin: Pin; readonly asked: ReadonlySet<string> } {
  const asked = new Set<string>();
  const pin: Pin = (image) => {
    asked.add(image);
    const digest = digests.get(image)?.digest;
    return digest === undefined ? image : `${image}@${digest}`;
  };
  return { pin, asked };
}

/** A misspelt line, or one of another version, would leave its image unpinned. */
export function refuseUnknown(digests: Digests, known: readonly string[]): void {
  const unknown = [...digests].filter(([image]) => !known.includes(image));
  if (unknown.length === 0) return;
  const lines = unknown.map(([image, { place }]) => `${place}: no package names the image ${image}.`);
  const choices = ['With this --registry and version, the images are:', ...new Set(known)].join('\n  ');
  throw new UserError([...lines, choices].join('\n'));
}
