export * from './apply.ts';
export { appliedFields, isAppliedBy } from './field-sets.ts';
export { applyLocally } from './local-apply.ts';
export * from './wanted.ts';
