// Variables that Flux or an OpenShift Template would fill in. One that has no value stays as a word that stands for it.
import { hash } from 'node:crypto';
import { isList, isRecord } from '@flotilla/json';

const VARIABLE = /\$\{\{\w+\}\}|\$?\$\{[A-Za-z_][^{}\n]*\}/g;
/** It passes for a name, a label, a host or an image. */
const STAND_IN = /zq[\da-f]{8}/g;
/** A value from the environment that a report must not show. */
const SECRET_NAME = /token|secret|pass|key|credential|auth/i;
const SECRET_LENGTH = 16;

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
  /** The fields that a variable has made a number or a boolean. */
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
    const typed = new Set<string>();
    const fillText = (text: string, field: string): string =>
      text.replace(STAND_IN, (standIn) => {
        const written = this.#written.get(standIn);
        if (written === undefined || filling.isDisabled) return written ?? standIn;
        const value = this.#valueOf(written, filling);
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
      if (text === value || isText || !/^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(text)) return text;
      typed.add(field);
      return JSON.parse(text);
    };
    return { value: this.#written.size === 0 ? root : walk(root, ''), unknown, typed };
  }

  /** With variables as they are written, in place of stand-ins and of what may be a secret of the environment. */
  shown(text: string): string {
    const longestFirst = [...this.#hidden].sort(([a], [b]) => b.length - a.length);
    return longestFirst
      .reduce((rest, [value, written]) => rest.replaceAll(value, () => written), text)
      .replace(STAND_IN, (standIn) => this.#written.get(standIn) ?? standIn);
  }

  /** Undefined also for the forms that take a part of a value, as that could not be kept out of the report. */
  #valueOf(written: string, { parameters, isShown }: Filling): string | undefined {
    if (written.startsWith('$$')) return written.slice(1);
    const [, name, colon, fallback] = /^\$\{\{?(\w+)(?:(:?)[-=](.*?))?\}\}?$/.exec(written) ?? [];
    if (name === undefined) return undefined;
    const given = this.#given.get(name) ?? parameters?.get(name);
    const value = given ?? (Object.hasOwn(this.#env, name) ? this.#env[name] : undefined);
    if (value === undefined || (value === '' && colon)) return fallback?.replace(/^(["'])(.*)\1$/, '$2');
    if (isShown && given === undefined && value !== '' && (SECRET_NAME.test(name) || value.length >= SECRET_LENGTH))
      this.#hidden.set(value, written);
    return value;
  }
}

export const hasStandIn = (text: string): boolean => text.search(STAND_IN) >= 0;
