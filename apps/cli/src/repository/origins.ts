// Where in the source files something is written that came out of a build.
import { isDeepStrictEqual } from 'node:util';
import type { SourceFile } from './source-file.ts';
import { textAt } from './wrappers.ts';
import { valueOfField, type Written } from './written.ts';

export interface Place {
  readonly file: string;
  readonly line?: number;
}

/** `sources` has those of overlays before those of their bases. Failing them, the place is the kustomization. */
export function originOf(
  built: Written,
  field: string | undefined,
  sources: readonly { readonly file: SourceFile; readonly written: Written }[],
  kustomization: SourceFile,
): Place {
  const nameIn = ({ value }: Written): string => textAt(value, 'metadata.name') ?? '';
  // An overlay may have put something before or after the name.
  const alike = sources.filter(({ written }) => written.kind === built.kind && nameIn(built).includes(nameIn(written)));
  const longest = Math.max(...alike.map(({ written }) => nameIn(written).length));
  const namesakes = alike.filter(({ written }) => nameIn(written).length === longest);
  const inNamespace = namesakes.filter(({ written }) => written.namespace === built.namespace);
  const value = field === undefined ? undefined : valueOfField(built.value, field);
  const hasValue = ({ written }: (typeof sources)[number]): boolean =>
    isDeepStrictEqual(valueOfField(written.value, field ?? ''), value);
  const origin =
    value === undefined ? (inNamespace.at(-1) ?? namesakes.at(-1)) : [...inNamespace, ...namesakes].find(hasValue);
  return origin ? { file: origin.file.path, line: origin.written.lineOf(field) } : { file: kustomization.path };
}
