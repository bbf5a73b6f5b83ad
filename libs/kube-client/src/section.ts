import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { isList, isRecord } from '@flotilla/json';
import { asError } from './errors.ts';

export function readText(file: string, what: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw new Error(`cannot read ${what}: ${asError(error).message}`, { cause: error });
  }
}

/** A mapping in a kubeconfig or a plugin's output. Its errors name the field and never the value. */
export class Section {
  readonly where: string;
  /** What relative paths start from. */
  readonly directory: string;
  readonly #fields: Record<string, unknown>;

  constructor(value: unknown, where: string, directory: string) {
    const fields = value ?? {};
    if (!isRecord(fields)) throw new Error(`${where} must be a mapping`);
    this.#fields = fields;
    this.where = where;
    this.directory = directory;
  }

  keys(): string[] {
    return Object.keys(this.#fields);
  }

  raw(key: string): unknown {
    return this.#fields[key] ?? undefined;
  }

  problem(text: string): Error {
    return new Error(`${this.where}: ${text}`);
  }

  /** An empty string counts as unset, as it does for kubectl. */
  text(key: string): string | undefined {
    const value = this.raw(key);
    if (value === undefined || value === '') return undefined;
    if (typeof value !== 'string') throw this.problem(`${key} must be a string`);
    return value;
  }

  required(key: string): string {
    const value = this.text(key);
    if (value === undefined) throw this.problem(`${key} is not set`);
    return value;
  }

  flag(key: string): boolean {
    const value = this.raw(key) ?? false;
    if (typeof value !== 'boolean') throw this.problem(`${key} must be true or false`);
    return value;
  }

  texts(key: string): string[] {
    return this.#list(key).map((item) => {
      if (typeof item !== 'string') throw this.problem(`${key} must be a list of strings`);
      return item;
    });
  }

  section(key: string, where = `${key} of ${this.where}`): Section {
    return new Section(this.raw(key), where, this.directory);
  }

  sections(key: string): Section[] {
    return this.#list(key).map((item, index) => new Section(item, `${key}[${index}] of ${this.where}`, this.directory));
  }

  /** The contents of the file that `key` names. */
  file(key: string): string | undefined {
    const path = this.text(key);
    return path === undefined ? undefined : readText(resolve(this.directory, path), `${key} of ${this.where}`);
  }

  /** PEM from `<key>-data`, or else from the file that `key` names. */
  pem(key: string): string | undefined {
    const data = this.text(`${key}-data`);
    const pem = data === undefined ? this.file(key) : Buffer.from(data, 'base64').toString();
    if (pem === undefined || pem.includes('-----BEGIN ')) return pem;
    throw this.problem(data === undefined ? `${key} is not a PEM file` : `${key}-data is not PEM in base64`);
  }

  #list(key: string): readonly unknown[] {
    const value = this.raw(key) ?? [];
    if (!isList(value)) throw this.problem(`${key} must be a list`);
    return value;
  }
}
