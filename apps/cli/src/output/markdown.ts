// Text from files and clusters goes into code spans and blocks alone, where Markdown, HTML and @mentions do nothing.
import { printable } from '@flotilla/json';

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_CHARACTERS = 60_000;

const fenceFor = (text: string, least: number): string =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), least));

export function code(text: string): string {
  const fence = fenceFor(text, 1);
  const space = fence.length > 1 ? ' ' : '';
  return `${fence}${space}${printable(text)}${space}${fence}`;
}

export function codeBlock(language: string, lines: readonly string[]): string[] {
  const fence = fenceFor(lines.join('\n'), 3);
  return [`${fence}${language}`, ...lines.map(printable), fence];
}

/** Whole blocks, as many as a comment holds. */
export function comment(blocks: readonly (readonly string[])[]): string[] {
  let room = MAX_CHARACTERS;
  const fitting = blocks.filter((block) => (room -= block.join('\n').length + 1) >= 0);
  const rest = blocks.length - fitting.length;
  return [
    ...fitting.flat(),
    ...(rest > 0 ? ['', `${rest} more entries do not fit here. The text form has them all.`] : []),
  ];
}
