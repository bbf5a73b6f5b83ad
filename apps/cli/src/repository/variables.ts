// Variables that Flux or an OpenShift Template would fill in. One that has no value stays as a word that stands for it.
import { hash } from 'node:crypto';
import { isList, isRecord } from '@flotilla/json';
import { readYaml } from '@flotilla/yaml';

/** The last form is that of Argo CD's Vault plugin. */
const VARIABLE = /\$\{\{\w+\}\}|\$?\$\{[A-Za-z_][^{}\n]*\}|<path:[^<>\n]+>/g;
/** It passes for a name, a label, a host or an image. */
const STAND_IN = /zq[\da-f]{8}/g;
/** A report shows a value from the environment only if it could be a short name, and its own is not like these. */
const SECRET_NAME = /token|secret|pass|key|credential|auth/i;
const PLAIN_VALUE = /^(.{0,3}|[a-z\d.-]{0,15})$/s;

export interface Filling {
  /** A Template's parameters, with their defaults. Only in a Template does `${A}` always give text. */
  readonly parameters?: ReadonlyMap<string, string | undefined>;
  /** Leaves every variable as it is written. */
  readonly isDisabled: boolean;
  /** The fields whose value is to stay text, even if it reads as a number. */
  readonly asText?: ReadonlySet<string | undefined>;
  /** Whether a report may quote the object. */
  readonly isShown: boolean;
}

export interface Filled {
  readonly value: unknown;
  /** By field, the variables that have no value, as they are written. */
  readonly unknown: ReadonlyMap<string, readonly string[]>;
  /** The names of those, and of those that took their default. Other files may give them a value. */
  readonly open: ReadonlySet<string>;
  /** The fields that a variable has made something else than text. */
  readonly typed: ReadonlySet<string>;
}

export class Variables {
  readonly #given: ReadonlyMap<string, string>;
  readonly #env: NodeJS.ProcessEnv;
  /** By its stand-in, each variable as it is written. */
  readonly #written = new Map<string, string>();
  /** Likewise, by a value that must not be shown. */
  readonly #hidden = new Map<string, string>();

  constructor(given: ReadonlyMap<string, string>, env: NodeJS.ProcessEnv) {
    this.#given = given;
    this.#env = env;
  }

  /** For a file, before it is parsed: the braces of `{size: ${N}}` are not YAML. It keeps every line in its place. */
  withStandIns(text: string, pattern: RegExp = VARIABLE): string {
    return text.replace(pattern, (written) => {
      const standIn = `zq${hash('sha256', written).slice(0, 8)}`;
      this.#written.set(standIn, written);
      return standIn;
    });
  }

  /** Puts values in the place of the stand-ins that have one. */
  fill(root: unknown, filling: Filling): Filled {
    const unknown = new Map<string, string[]>();
    const [open, typed] = [new Set<string>(), new Set<string>()];
    const fillText = (text: string, field: string): string =>
      text.replace(STAND_IN, (standIn) => {
        const written = this.#written.get(standIn);
        if (written === undefined || filling.isDisabled) return written ?? standIn;
        const value = this.#valueOf(written, filling, open);
        if (value === undefined) unknown.set(field, [...(unknown.get(field) ?? []), written]);
        return value ?? standIn;
      });
    const walk = (value: unknown, field: string): unknown => {
      if (isList(value)) return value.map((item, index) => walk(item, `${field}[${index}]`));
      if (isRecord(value))
        return Object.fromEntries(
          Object.entries(value).map(([key, inner]) => {
            const above = field && `${field}.`;
            const name = fillText(key, above + key);
            return [name, walk(inner, above + name)];
          }),
        );
      if (typeof value !== 'string') return value;
      const text = fillText(value, field);
      const isText = filling.asText?.has(field) ?? (filling.parameters && !this.#written.get(value)?.startsWith('${{'));
      const parsed = text === value || isText ? text : asYaml(text);
      if (parsed !== text) typed.add(field);
      return parsed;
    };
    return { value: this.#written.size === 0 ? root : walk(root, ''), unknown, open, typed };
  }

  /** With variables as they are written, in place of stand-ins and of what may be a secret of the environment. */
  shown(text: string): string {
    const longestFirst = [...this.#hidden].sort(([a], [b]) => b.length - a.length);
    return longestFirst
      .reduce((rest, [value, written]) => rest.replaceAll(value, () => written), text)
      .replace(STAND_IN, (standIn) => this.#written.get(standIn) ?? standIn);
  }

  /** Undefined also for the forms that take a part of a value, as that could not be kept out of the report. */
  #valueOf(written: string, { parameters, isShown }: Filling, open: Set<string>): string | undefined {
    if (written.startsWith('$$')) return written.slice(1);
    const [, name, colon, fallback] = /^\$\{\{?(\w+)(?:(:?)[-=](.*?))?\}\}?$/.exec(written) ?? [];
    if (name === undefined) return undefined;
    const given = this.#given.get(name) ?? parameters?.get(name);
    const value = given ?? (Object.hasOwn(this.#env, name) ? this.#env[name] : undefined);
    if (value === undefined) open.add(name);
    if (value === undefined || (value === '' && colon)) return fallback?.replace(/^(["'])(.*)\1$/, '$2');
    if (isShown && given === undefined && (SECRET_NAME.test(name) ? value.length > 3 : !PLAIN_VALUE.test(value)))
      this.#hidden.set(value, written);
    return value;
  }
}

export const hasStandIn = (text: string): boolean => text.search(STAND_IN) >= 0;

/** Matches what a name may come to, once its stand-ins have values. */
export const patternOf = (name: string): RegExp =>
  new RegExp(`^${name.replace(/[^\w /-]/g, '\\$&').replace(STAND_IN, '.+')}$`);

/** Flux puts a value in before the YAML is parsed. */
function asYaml(text: string): unknown {
  if (!/^(true|false|-?[\d.]+|\[.*\]|\{.*\})$/s.test(text)) return text;
  try {
    const [document] = readYaml(text, { file: '', scalars: 'kubectl', maxBytes: 2 ** 20 });
    return document?.value ?? text;
  } catch {
    return text;
  }
}
