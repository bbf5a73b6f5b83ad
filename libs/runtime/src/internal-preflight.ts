export { refusalsOf } from './preview/admission.ts';
