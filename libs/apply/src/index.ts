export * from './apply.ts';
export { appliedFields, fieldsAt, isAppliedBy, ownedPart } from './field-sets.ts';
export { applyLocally, replacing } from './local-apply.ts';
export * from './wanted.ts';
