import type { DocumentOptions, ScalarTag, SchemaOptions, Tags } from 'yaml';

const digits = (text: string): string => text.replace(/^[-+]|_/g, '');

const number = (tag: string, test: RegExp, parse: (digits: string) => number): ScalarTag => ({
  tag: `tag:yaml.org,2002:${tag}`,
  default: true,
  test,
  resolve: (text) => (text.startsWith('-') ? -1 : 1) * parse(digits(text)),
});

const NUMBERS = [
  number('int', /^[-+]?0[0-7_]+$/, (octal) => Number.parseInt(octal, 8)),
  number('int', /^[-+]?0(?:[oO][0-7][0-7_]*|[xX][\da-fA-F][\da-fA-F_]*|[bB][01][01_]*)$/, Number),
  number('float', /^[-+]?(?:\.\d[\d_]*|\d[\d_]*(?:\.[\d_]*)?)(?:[eE][-+]?\d+)?$/, Number),
];

function kubectlTags(tags: Tags): Tags {
  return [...tags.filter((tag) => typeof tag === 'string' || !/:(int|float|timestamp)$/.test(tag.tag)), ...NUMBERS];
}

/** How a value without quotes is read. */
export const SCALARS = {
  /** YAML 1.1, so `yes` is true and `0640` is octal, but dates and `12:30` stay text. */
  kubectl: { version: '1.1', customTags: kubectlTags },
  /** As it is written, so a password of `0012e3` stays one. Only `null`, `~` and nothing are null. */
  text: { schema: 'failsafe', customTags: ['null'], merge: true },
} satisfies Record<string, DocumentOptions & SchemaOptions>;
