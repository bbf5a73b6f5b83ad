import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readYaml, toYaml, YamlError } from './index.ts';

const read = (content, scalars = 'kubectl') => [
  ...readYaml(content, { file: 'in.yaml', scalars, maxBytes: 2 ** 23, maxTokens: 100_000 }),
];
const values = (content, scalars = 'kubectl') => read(content, scalars).map(({ value }) => value);
const HEAD = 'apiVersion: v1\nkind: Thing\nmetadata:\n  name: é\n';

describe('scalars, as kubectl reads them', () => {
  it.each([
    ['yes', true],
    ['Off', false],
    ['"yes"', 'yes'],
    ['0640', 416],
    ['0o640', 416],
    ['0x1F', 31],
    ['1_000', 1000],
    ['-3', -3],
    ['0', 0],
    ['0.5', 0.5],
    ['1e3', 1000],
    ['12:30', '12:30'],
    ['2030-01-01', '2030-01-01'],
    ['1.2.3', '1.2.3'],
    ['.', '.'],
    ['500m', '500m'],
  ])('%s', (text, value) => {
    expect(values(`a: ${text}`)).toEqual([{ a: value }]);
  });

  it('come back from our own output as the text that they were', () => {
    const texts = ['yes', 'n', 'on', '0640', '0o7', '1e3', '1_0', '~', '', 'a: b', 'two\nlines\n'];
    expect(values(toYaml({ texts }))).toEqual([{ texts }]);
  });

  it('come back the same with control characters, of which our output has none', async () => {
    const unit = fc.constantFrom(...'\0\x07\t\n\r\x1b\x7f\x85\x9b\u061c\u2028\u202e\u2066\\"\' #:-ua');
    const text = fc.string({ unit, maxLength: 60, size: 'max' }).filter((one) => /[^\n -~]/.test(one));
    const property = fc.property(fc.dictionary(text, fc.array(text), { maxKeys: 3, noNullPrototype: true }), (map) => {
      const yaml = toYaml({ map });
      expect(yaml).not.toMatch(/[^\n -~]/);
      expect(values(yaml)).toEqual([{ map }]);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

it('reads scalars as text on request, with nulls and merges', () => {
  expect(values('a: &a {pin: 0012e3, b: no}\nc: {<<: *a, b: ~, d: "null", e: }', 'text')).toEqual([
    { a: { pin: '0012e3', b: 'no' }, c: { pin: '0012e3', b: null, d: 'null', e: null } },
  ]);
});

it('gives the line of each document and field, and leaves out empty documents', () => {
  const documents = read(
    '\uFEFF---\r\n---\r\na: |\r\n  x\r\n  y\r\nb: "x\r\n y"\r\n\uFEFF---\r\n# c\r\nl:\r\n- 1\r\n- 2',
  );
  expect(documents.map(({ lineOf }) => [lineOf(), lineOf('b'), lineOf('l[1]')])).toEqual([
    [3, 6, 3],
    [10, 10, 12],
  ]);
});

it.each(['*hunter2', '!hunter2', '"hunter2', '"\\Uhunter2"', '|hunter2', '@hunter2', '[hunter2', 'a: hunter2'])(
  'refuses the password %s without quoting it',
  (password) => {
    expect(() => values(`password: ${password}`, 'text')).toThrow(/^in.yaml:1: not valid YAML(?!.*hunter)/);
  },
);

it('throws nothing but a YamlError', async () => {
  const pieces = fc.constantFrom(...'[]{},:-?&*!|>"\'\\#% \n\ta'.split(''), '<<: ', '---\n', '!!set ', '&a ', '*a');
  const property = fc.property(fc.array(pieces, { maxLength: 20 }), (text) => {
    try {
      read(text.join(''));
    } catch (error) {
      expect(error).toBeInstanceOf(YamlError);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

describe('limits', () => {
  const nested = (depth, core) => `${'['.repeat(depth)}${core}${']'.repeat(depth)}`;
  it('takes nesting up to the limit', () => {
    expect(JSON.stringify(values(nested(100, 1))[0])).toBe(nested(100, 1));
    expect(() => values(nested(101, 1))).toThrow('nested more than 100');
  });

  const laughs = Array.from({ length: 9 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n},`.repeat(9)}]`).join('\n');
  it.each([
    ['a repeated key', `${HEAD}kind: Other\n`, /^in.yaml:5: not valid YAML: a key is given twice/],
    ['the first of many errors', `[a\n${',\n'.repeat(40_000)}]`, /^in.yaml:3: not valid YAML/],
    ['a no-break space', HEAD.replace(': ', ':\u00A0'), /^in.yaml:1: not valid YAML: .*no-break space/],
    ['a tab', `${HEAD}\tlabels: {}\n`, /^in.yaml:5: not valid YAML/],
    ['deep nesting', '['.repeat(100_000), /nested more than 100 levels/],
    ['deep nesting by aliases', `a: &a ${nested(60, 1)}\nb: ${nested(60, '*a')}`, /^in.yaml:2: nested more than 100/],
    ['a huge document', `[${'a,'.repeat(200_000)}]`, /more than 100000 tokens/],
    ['a huge block', `a: |\n${'\n'.repeat(200_000)} b`, /more than 100000 tokens/],
    ['a huge text', `"${'a'.repeat(2 ** 21)}"`, /more than 100000 tokens/],
    ['an alias bomb', `l0: &l0 [a]\n${laughs}`, /more than 100000 values/],
    ['a merge bomb', `l0: &l0 {a: b}\n${laughs.replace(/\[.*\]/g, '{<<: $&}')}`, /more than 100000 values/],
    ['a long text, repeated', `- &a ${'a'.repeat(2 ** 20)}\n${'- *a\n'.repeat(8)}`, /more than 8192 KiB/],
    ['too many aliases', `- &a a\n${'- *a\n'.repeat(1001)}`, /^in.yaml:1002: one document has more than 1000 aliases/],
    ['a cycle', 'a: &a [*a]', /or an anchor before it/],
    ['bad escapes', `"${'\\q'.repeat(200_000)}"`, /more than 100000 tokens/],
    ['a merge of text', '<<: a', /"<<" takes a mapping/],
    ['too many bytes', '#'.repeat(2 ** 23 + 1), /^in.yaml: the file is larger than 8192 KiB/],
    ['Latin-1', Buffer.from(HEAD, 'latin1'), /^in.yaml: this is not UTF-8/],
    ['UTF-16 without a mark', Buffer.from('a: b', 'utf16le'), /^in.yaml: .*save it as UTF-8/],
  ])('refuses %s', (_, text, message) => {
    expect(() => values(text)).toThrow(message);
  });
});
