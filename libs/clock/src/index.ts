export * from './clock.ts';
export * from './pause.ts';
