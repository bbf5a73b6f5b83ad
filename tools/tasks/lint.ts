// npm run lint
import { step } from '../foreground.ts';
import { command } from '../workspace.ts';

await command(() => step('nx', ['run-many', '--targets=lint-all,typecheck-all,formatting']));
