// Whether a file may hold our kinds, as far as a search of its text can tell. It errs towards yes.
import { basename } from 'node:path';
import { groupOf } from '@flotilla/kube-client';
import { APIS } from '../operators.ts';
import { isKustomization, type SourceFile } from './source-file.ts';

const KINDS = new Set(APIS.map(({ kind }) => kind.toLowerCase()));
const KIND = new RegExp(String.raw`\bkind\W{1,20}(${[...KINDS].join('|')})\b`, 'i');
const GROUPS = [...new Set(APIS.map(({ apiVersion }) => `${groupOf(apiVersion)}/v`))];
/** A kind that stands beside a group is that group's. Other projects have a KeyPair too. */
const WITH_GROUP = /apiVersion\W+[\w-]+\.[\w.-]+\/\w+\W+kind\W+\w+|kind\W+\w+\W+apiVersion\W+[\w-]+\.[\w.-]+\//g;
/** The charts put this on an operator's Deployment. */
const OPERATOR = /part-of["']?\s*:\s*["']?flotilla\b/;
/** An escape of a letter, with which a kind could be spelt so that no search finds it. */
const ESCAPE = /\\(x|u00|U000000)[4-7][\da-f]/i;

/** One of our kinds, the Deployment of one of our operators, or one of our charts. */
export function mentionsOurs(file: SourceFile): boolean {
  const { text, path } = file;
  if (GROUPS.some((group) => text.includes(group)) || OPERATOR.test(text)) return true;
  if (isKustomization(path) || basename(path) === 'Chart.yaml')
    return /(name: *["']?|\/)flotilla\b/.test(text) || KIND.test(text);
  return !file.kinds.isDisjointFrom(KINDS) && KIND.test(text.replace(WITH_GROUP, ''));
}

/** Parsing is exact but slow, so it is kept for these. */
export const isWorthParsing = (file: SourceFile): boolean =>
  mentionsOurs(file) || !file.kinds.isDisjointFrom(KINDS) || ESCAPE.test(file.text);

/** The words that a file has as values, and so may name an object. */
export const valuesIn = ({ text }: SourceFile): string[] =>
  text.match(/(?<=[:,[-] *["']?)[a-z\d][a-z\d.-]*(?=["']? *([,}\]#]|\r?$))/gm) ?? [];

/** Likewise, of an object. */
export const wordsIn = (value: unknown): string[] => JSON.stringify(value).match(/(?<=[:,[]")[a-z\d.-]+(?=")/g) ?? [];
