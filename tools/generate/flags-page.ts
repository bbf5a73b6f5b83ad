import type { Operator } from '@flotilla/runtime';
import { diffFlags, helpOf, manifestsFlags, renderFlags, runFlags } from '@flotilla/runtime/internal';
import type * as z from 'zod';
import { code, table } from './fields.ts';
import { markdownFile } from './formats.ts';

export function flagsPage(operators: readonly Operator[]): string {
  const common = new Set(helpOf([runFlags]).map(({ usage }) => usage));
  const section = (heading: string, flags: z.ZodObject): string[] => {
    const own = helpOf([flags]).filter(({ usage }) => flags === runFlags || !common.has(usage));
    const rows = own.map(({ usage, meaning }) => [code(usage), meaning.replaceAll('<', '\\<')]);
    return rows.length > 0 ? [`## ${heading}`, table(['Flag', 'Meaning'], rows)] : [];
  };
  return markdownFile(
    '# Flags',
    'The charts set these from their [values](values.md). A boolean is `--flag` or `--flag=false`, and a list grows if ' +
      "its flag is repeated. `render` and `diff` need the operator's own flags too.",
    ...section('Every operator', runFlags),
    ...operators.flatMap(({ name, flags }) => section(name, flags)),
    ...section('render', renderFlags),
    ...section('diff', diffFlags),
    ...section('manifests', manifestsFlags),
  );
}
