import { diffLines, diffStyle, LOCAL_NOTE, nameOfDifference, type Comparison } from '@flotilla/runtime/internal';
import type { Format } from '../options.ts';
import { bulletOf, jsonOf, summaryOf, worstFirst } from '../output/effects.ts';
import { code, codeBlock, comment } from '../output/markdown.ts';
import { print, printJson, styled, warn } from '../output/terminal.ts';
import { counted } from '../output/words.ts';

export function report(comparison: Comparison, format: Format): void {
  const { differences, calls, held, incomplete, local } = comparison;
  const notes = [...comparison.notes, ...(local ? [LOCAL_NOTE] : [])];
  if (format === 'json') {
    const changes = worstFirst(differences).map((one) => ({ ...jsonOf(one), diff: one.hunks.join('\n') }));
    printJson({ changes, calls, held, notes, incomplete, comparedLocally: local });
  } else if (format === 'markdown') {
    const sorted = worstFirst(differences);
    const summary = [
      ...(incomplete && differences.length === 0 ? [] : [summaryOf(differences)]),
      ...(held.length > 0 ? [`**It waits for the approval of ${counted(held.length, 'change')}.**`] : []),
      ...(incomplete ? ['**This is incomplete: more may change.**'] : []),
    ];
    print(
      comment([
        ['### flotilla diff', '', summary.join(' '), ''],
        // First, since a long comment loses its end.
        ...held.map((change) => [`- **held** ${code(change)}`]),
        ...sorted.map((one) => [bulletOf(one)]),
        ...calls.map((call) => [`- **call** ${code(call)}`]),
        ...(notes.length > 0 ? [['', '#### Notes', '', ...notes.map((note) => `- ${code(note)}`)]] : []),
        ...sorted
          .filter(({ hunks }) => hunks.length > 0)
          .map((one) => ['', `#### ${code(nameOfDifference(one))}`, '', ...codeBlock('diff', one.hunks)]),
      ]),
    );
  } else print(diffLines(comparison).map((line) => styled(diffStyle(line), line)));
  warn(notes);
}
