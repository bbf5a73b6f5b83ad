export * from './guards.ts';
export * from './hash.ts';
export * from './parse.ts';
export * from './paths.ts';
export * from './printable.ts';
export * from './size.ts';
