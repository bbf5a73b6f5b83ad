import { misconfigured } from './errors.ts';

export type Mapping = ReadonlyMap<string, unknown>;

const MAX_LENGTH = 4096;

/** One cloud's settings, under the names that clouds.yaml and the OS_* variables share. An empty one is unset. */
export class Settings {
  /** Those whose value inside `auth` lost to another outside it. */
  readonly overridden: readonly string[];
  readonly #values: Mapping;

  constructor(values: Mapping, overridden: readonly string[]) {
    this.overridden = overridden;
    this.#values = new Map([...values].filter(([, value]) => value));
  }

  get names(): string[] {
    return [...this.#values.keys()];
  }

  /** The first of these names that is set. */
  firstOf(...names: string[]): string | undefined {
    return names.find((name) => this.#values.has(name));
  }

  text(name: string): string | undefined {
    const value = this.#values.get(name);
    return value === undefined ? undefined : asText(value, name);
  }

  required(name: string): string {
    const text = this.text(name);
    if (text === undefined) throw misconfigured(`${name} is missing`);
    return text;
  }

  /** A setting that is one text, or a list of them. */
  list(name: string): string[] {
    return [this.#values.get(name) ?? []].flat().map((item) => asText(item, name));
  }

  flag(name: string): boolean | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (/^(true|yes|on|1)$/i.test(text)) return true;
    if (/^(false|no|off|0)$/i.test(text)) return false;
    throw misconfigured(`${name} must be true or false`);
  }

  /** The text, with each `{setting}` replaced by that setting. Never a secret, since addresses appear in errors. */
  expanded(name: string): string | undefined {
    const text = this.text(name)?.replace(/\{(\w*)\}/g, (_, other: string) => {
      const value = /password|secret|token/.test(other) ? undefined : this.text(other);
      if (value !== undefined) return value;
      const missing = other === 'region_name' ? '{region_name}, but no region is set' : 'a {name} that is not set';
      throw misconfigured(`${name} holds ${missing}`);
    });
    return text && asText(text, name);
  }
}

function asText(value: unknown, name: string): string {
  if (typeof value !== 'string') throw misconfigured(`${name} must be text: put it in quotes`);
  if (value.length > MAX_LENGTH) throw misconfigured(`${name} is longer than ${MAX_LENGTH} characters`);
  return value;
}
