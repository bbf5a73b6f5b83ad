// npm run build [-- operator...]
import { step } from '../foreground.ts';
import { chooseApps, command } from '../workspace.ts';

await command(async () => {
  const projects = chooseApps(process.argv.slice(2)).map((name) => `@flotilla/${name}`);
  await step('nx', ['run-many', '--targets=build', `--projects=${projects.join(',')}`]);
});
