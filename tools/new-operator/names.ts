import { UserError } from '../workspace.ts';

export interface NameOptions {
  readonly kind?: string;
  readonly plural?: string;
  readonly group?: string;
}

/** What replaces each `__placeholder__` of the template. */
export interface Names {
  readonly name: string;
  readonly Kind: string;
  readonly singular: string;
  readonly plural: string;
  readonly group: string;
}

export function namesOf(name: string, options: NameOptions = {}): Names {
  check(
    'The name',
    name,
    /^(?=.{1,40}$)[a-z][a-z\d]*(-[a-z\d]+)*$/,
    'lower-case words and hyphens, up to 40 characters',
  );
  const Kind = options.kind ?? name.replace(/(?:^|-)(.)/g, (_, letter: string) => letter.toUpperCase());
  check('--kind', Kind, /^[A-Z][A-Za-z\d]{0,49}$/, 'a name such as MessageQueue');
  const singular = Kind.toLowerCase();
  const { plural = pluralOf(singular), group = `${name}.flotilla.io` } = options;
  check('--plural', plural, /^[a-z][a-z\d]{0,62}$/, 'one lower-case word');
  check(
    '--group',
    group,
    /^[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)+$/,
    'a lower-case domain such as example.com',
  );
  return { name, Kind, singular, plural, group };
}

function pluralOf(word: string): string {
  if (/[^aeiou]y$/.test(word)) return `${word.slice(0, -1)}ies`;
  return /(s|x|z|ch|sh)$/.test(word) ? `${word}es` : `${word}s`;
}

function check(what: string, text: string, pattern: RegExp, wanted: string): void {
  if (!pattern.test(text)) throw new UserError(`${what} must be ${wanted}, not "${text}".`);
}
