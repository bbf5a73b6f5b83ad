import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { archiveOf, parseArchive } from './archive.ts';

const PASSWORD = btoa('correct horse battery');
const object = (kind, name, data) => ({ apiVersion: 'v1', kind, metadata: { name, annotations: {} }, data });
const objects = [
  object('Secret', 'users', { guest: PASSWORD }),
  object('Secret', 'ca', { 'tls.key': PASSWORD }),
  object('ConfigMap', 'list', { yes: 'no', 'z.yaml': '- a\n- b\n' }),
];
const text = archiveOf(objects, ['A backup\nkind: Secret']);
const parse = (content) => parseArchive(Buffer.from(content), 'F');
const documents = text.split('---\n');

test.each([
  ['nothing', text],
  ['CRLF', text.replaceAll('\n', '\r\n')],
  ['a byte-order mark', `\uFEFF${text}`],
  ['UTF-16', Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['no last line end', text.trimEnd()],
  ['other comments and empty documents', `---\n${text.replace(/^#.*/, '')}---\n# the end\n---\n`],
])('a backup is read after an editor gave it %s', (_, content) => {
  expect(parse(content)).toEqual(objects);
});

test.each([
  ['', /not a file of flotilla backup/],
  [JSON.stringify(objects[0]), /not a file of flotilla backup/],
  [documents.slice(0, -1).join('---\n'), /incomplete: it has 2 of 3 objects/],
  [documents.toSpliced(1, 1).join('---\n'), /incomplete/],
  [documents.with(2, documents[1]).join('---\n'), /digest does not match/],
  [text.replace(PASSWORD, btoa('other')), /digest does not match/],
  [text + archiveOf(objects.slice(1), []), /F:\d+: .* not of the same backup/],
])('damaged file %# is refused', (content, message) => {
  expect(() => parse(content)).toThrow(message);
});

test('a file that is cut anywhere is refused, and is not quoted', () => {
  for (let length = 0; length < text.length - 1; length++)
    expect(() => parse(text.slice(0, length))).toThrow(new RegExp(`^F(?!.*${PASSWORD.slice(0, 6)})`));
});

test('any text comes back, also through CRLF', () => {
  const unit = fc.constantFrom(...'\n\r\t -#:"\'\\|>0e.é\uFEFF\u0085\u2028\u00A0\0', '---', '...', '<<', 'no', '~');
  const words = fc.string({ unit, maxLength: 8 });
  void fc.assert(
    fc.property(fc.dictionary(words, words, { noNullPrototype: true }), (data) => {
      const saved = [object('ConfigMap', 'a', data)];
      expect(parse(archiveOf(saved, []).replaceAll('\n', '\r\n'))).toEqual(saved);
    }),
    { seed: 30, numRuns: 500 },
  );
});
