/** C0, DEL and C1, line separators, and the marks that reverse the direction of text. */
const CONTROL = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that cannot act on a terminal. Line breaks and tabs become spaces, and other controls escapes. */
export function printable(text: string): string {
  return escapeControls(text.replace(/\r?\n|\t/g, ' '));
}

/** Escapes every control character but the line feed, as JSON and YAML do between double quotes. */
export function escapeControls(text: string): string {
  return text.replace(CONTROL, (character) => (character === '\n' ? character : escaped(character)));
}
