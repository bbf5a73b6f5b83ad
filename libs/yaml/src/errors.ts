/** A file that cannot be read. The message is `file:line: reason`, and never quotes the file, which may hold secrets. */
export class YamlError extends Error {
  override readonly name = 'YamlError';
  readonly file: string;
  /** Undefined if the fault is the whole file's. */
  readonly line: number | undefined;
  readonly reason: string;

  constructor(file: string, line: number | undefined, reason: string) {
    super(`${file}${line === undefined ? '' : `:${line}`}: ${reason}`);
    this.file = file;
    this.line = line;
    this.reason = reason;
  }
}

/** By the parser's error code. Its own messages quote the file. */
const HINTS: Readonly<Record<string, string>> = {
  TAB_AS_INDENT: 'a tab is used to indent',
  BAD_INDENT: 'the indentation is uneven, or a bracket is not closed',
  BAD_DQ_ESCAPE: 'a backslash between double quotes must be doubled',
  MISSING_CHAR: 'a closing quote, a colon, a comma or a space is missing',
  TAG_RESOLVE_FAILED: 'a value that starts with "!" needs quotes',
};

export function hintFor(code: string): string {
  return `not valid YAML: ${HINTS[code] ?? 'check the indentation, and put quotes around values with punctuation'}`;
}
