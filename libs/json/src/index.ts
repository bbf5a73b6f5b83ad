export * from './guards.ts';
export * from './hash.ts';
export * from './parse.ts';
export * from './paths.ts';
