import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDigests, pinning, readDigests, refuseUnknown } from './digests.ts';
import { UserError } from './workspace.ts';

const [A, B] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
const [ONE, TWO] = ['localhost:5000/team/one:1.0.0', 'quay.io/two:V2_rc.1'];

test.each([
  ['clean', `${ONE}@${A}\n${TWO}@${B}\n`],
  ['a BOM, CRLF and no last newline', `\uFEFF${ONE}@${A}\r\n${TWO}@${B}`],
  ['comments, blank lines and spaces', `# ours\n\n  ${ONE}@${A}  # checked\n\t${TWO}@${B}\u00A0\n\n`],
  ['upper-case digests, and a line twice', `${ONE}@${A.toUpperCase()}\n${TWO}@${B}\n${ONE}@${A}`],
])('a file pins the images that it names, and no other tag: %s', (_, text) => {
  const { pin } = pinning(parseDigests(text, 'f'));
  expect([ONE, TWO, 'quay.io/two:3'].map(pin)).toEqual([`${ONE}@${A}`, `${TWO}@${B}`, 'quay.io/two:3']);
});

test.each([
  [`\n${ONE}`, /^f, line 2: .* has no digest/],
  [`${ONE} ${A}`, /has no digest/],
  [`localhost:5000/one@${A}`, /has no tag/],
  [`${ONE}@${A.slice(0, -1)}`, /64 hexadecimal digits/],
  [`${ONE}@${A},${TWO}@${B}`, /is not the name of one image/],
  [`- ${ONE}@${A}`, /is not the name of one image/],
  [`${ONE}@${A}\n${ONE}@${B}`, /^f, line 2: .* has another digest in f, line 1/],
  ['# nothing yet\n', /names no image/],
  [Buffer.from(`\uFEFF${ONE}@${A}`, 'utf16le').toString(), /UTF-16/],
])('bad file %# is refused', (text, cause) => {
  expect(() => parseDigests(text, 'f')).toThrow(cause);
});

test('a missing file and an unknown image are refused', () => {
  expect(() => readDigests('no-such-file')).toThrow(/"no-such-file" cannot be read/);
  const digests = parseDigests(`${ONE}@${A}\n${TWO}@${B}`, 'f');
  expect(() => refuseUnknown(digests, [ONE])).toThrow(/^f, line 2: no package names the image quay.*\n.*\n {2}local/);
  refuseUnknown(digests, [ONE, TWO]);
});

test('a damaged line is refused, or gives a whole digest', () => {
  const line = `${ONE}@${A}`;
  const damaged = fc
    .tuple(fc.nat(line.length), fc.nat(3), fc.string({ maxLength: 3 }))
    .map(([at, cut, text]) => line.slice(0, at) + text + line.slice(at + cut));
  const property = fc.property(damaged, (text) => {
    try {
      return [...parseDigests(text, 'f').values()].every(({ digest }) => /^sha256:[\da-f]{64}$/.test(digest));
    } catch (error) {
      return error instanceof UserError;
    }
  });
  return fc.assert(property, { seed: 1, numRuns: 500 });
});
