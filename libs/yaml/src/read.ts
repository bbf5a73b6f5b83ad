import { Composer, Lexer, LineCounter, Parser, type CST } from 'yaml';
import { hintFor, YamlError } from './errors.ts';
import { MAX_DEPTH, outlineAt, outlineOf, type Refuse, type Size } from './outline.ts';
import { SCALARS } from './scalars.ts';
import { decodeText } from './text.ts';

export interface ReadOptions {
  /** The name that errors give. */
  readonly file: string;
  readonly scalars: keyof typeof SCALARS;
  /** Of the file, and of each document with its aliases written out. */
  readonly maxBytes: number;
  /**
   * Of each document: its words, marks, spaces and line ends, and its values with aliases written out. The parser takes
   * up to 1 KiB of memory for each, so set this for a file that someone else wrote. Default: as many as `maxBytes`.
   */
  readonly maxTokens?: number;
  /** Gives mappings as `Map`s. */
  readonly mapAsMap?: boolean;
}

export interface YamlDocument {
  /** Aliases of one anchor share its value. */
  readonly value: unknown;
  /** With aliases written out. */
  readonly size: Size;
  /** The line of a field such as `spec.ports[0].name`, of the nearest above it that is written, or of the document. */
  readonly lineOf: (field?: string) => number;
}

/** Parses one document at a time, and leaves out empty ones. Throws a `YamlError` at the first that cannot be read. */
export function* readYaml(content: string | Uint8Array, options: ReadOptions): Generator<YamlDocument> {
  const { file, scalars, maxBytes, maxTokens = maxBytes, mapAsMap } = options;
  if (Buffer.byteLength(content) > maxBytes)
    throw new YamlError(file, undefined, `the file is larger than ${maxBytes / 1024} KiB`);
  // Files that were joined with `cat` have a byte-order mark at the start of each.
  const text = (typeof content === 'string' ? content : decodeText(content, file))
    .replace(/\r\n?/g, '\n')
    .replace(/^\uFEFF/gm, '');
  if (text.includes('\0')) throw new YamlError(file, undefined, 'the file has zero bytes in it; save it as UTF-8');

  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const refuse: Refuse = (offset, reason) => {
    // Text from a web page has these, and they look like the spaces that YAML needs.
    const pasted = /^[^\n]*\u00A0/.test(text.slice(text.lastIndexOf('\n', offset) + 1));
    return new YamlError(file, lineAt(offset), pasted ? `${reason}; the line has a no-break space` : reason);
  };
  // The outline finds repeated keys and alias bombs in linear time, which the library's own checks do not.
  const composer = new Composer({ ...SCALARS[scalars], logLevel: 'error', uniqueKeys: false });
  for (const document of composer.compose(tokensOf(text, lines, maxTokens, refuse))) {
    // kubectl drops a tag that it does not know. In text, that would drop the start of a password.
    const lostTags = scalars === 'text' ? document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED') : [];
    const error = document.errors[0] ?? lostTags[0];
    if (error) throw refuse(error.pos[0], hintFor(error.code));
    const { outline, size } = outlineOf(document.contents, { values: maxTokens, bytes: maxBytes }, refuse);
    let value: unknown;
    try {
      value = document.toJS({ mapAsMap, maxAliasCount: -1 });
    } catch {
      throw refuse(outline.offset, 'not valid YAML: "<<" takes a mapping, or a list of mappings');
    }
    if (value !== null) yield { value, size, lineOf: (field = '') => lineAt(outlineAt(outline, `.${field}`).offset) };
  }
}

/** Runs the parser, and stops it at a limit before it has built the document. */
function* tokensOf(text: string, lines: LineCounter, maxTokens: number, refuse: Refuse): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'document') count = 0;
      if (token.type === 'error') throw refuse(token.offset, hintFor('UNEXPECTED_TOKEN'));
      yield token;
    }
    count += costOf(lexeme);
    if (count > maxTokens) throw refuse(parser.offset, `one document has more than ${maxTokens} tokens`);
    // Beside the collections, the stack holds the document and a scalar.
    if (parser.stack.length > MAX_DEPTH + 2) throw refuse(parser.offset, `nested more than ${MAX_DEPTH} levels deep`);
  }
  yield* parser.end();
}

/** The parser's memory for a lexeme, in tokens. It builds quoted text by the character, and an Error for a bad escape. */
function costOf(lexeme: string): number {
  if (lexeme.length === 1) return '[{-?'.includes(lexeme) ? 3 : 1;
  return lexeme.startsWith('"') ? lexeme.split(/\n|\\[^n"]/).length + lexeme.length / 16 : lexeme.split('\n').length;
}
