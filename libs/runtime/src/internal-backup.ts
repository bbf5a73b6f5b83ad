export { decodeText, readYaml, toYaml } from '@flotilla/yaml';
export { GENERATED_SECRETS } from './authoring/annotations.ts';
export type { Decision } from './loop/reconcile/decide.ts';
export { isIrreplaceable } from './loop/reconcile/generated-secrets.ts';
export { LAST_APPLIED } from './preview/display.ts';
export { readBytes } from './preview/text.ts';
