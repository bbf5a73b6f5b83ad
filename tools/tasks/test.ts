// npm test [-- vitest arguments]: with arguments, only the tests that they select are run.
import { installOpenStack, whyNoOpenStack } from '../local/openstack.ts';
import { testArgoCd } from '../argocd-test.ts';
import { foreground } from '../foreground.ts';
import { install, putOnPath } from '../install/install.ts';
import { kubernetesServer, kubernetesVersion } from '../install/programs.ts';
import { type Tally, conclude, runVitest } from '../tally.ts';
import { command } from '../workspace.ts';

await command(async () => {
  const args = process.argv.slice(2);
  const checks = args.length > 0 ? [] : ['formatting', 'typecheck-all', 'lint-all'];
  const failedChecks: string[] = [];
  for (const check of checks)
    if ((await foreground('nx', ['run', `flotilla:${check}`])) !== 0) failedChecks.push(check);
  const checked: Tally = { passed: checks.length - failedChecks.length, failed: failedChecks.length, skipped: 0 };

  // Here rather than in a test's set-up, whose time limit a slow download would exceed.
  const usesOpenStack = args.length === 0 || args.some((arg) => /test\/(faults|openstack)|=cluster/.test(arg));
  if (usesOpenStack && whyNoOpenStack() === undefined) {
    console.log('Making sure that Keystone and Nova are installed');
    await installOpenStack().catch(console.error);
  }
  if (args.length === 0 || args.some((arg) => /test\/(contrail|docs)|=cluster/.test(arg))) {
    for (const name of ['kube-apiserver', 'kube-controller-manager']) {
      for (const old of ['1.21', '1.24', '1.29'])
        await install(name, kubernetesServer(name, kubernetesVersion(old))).catch(console.error);
    }
  }
  if (args.length === 0 || args.some((arg) => /test\/package|=alone/.test(arg)))
    await putOnPath('cosign', 'docker-registry').catch(console.error);
  const isArgoCd = (arg: string): boolean => /^(\.\/)?test\/argocd\b/.test(arg);
  const tested = args.some(isArgoCd) ? [await testArgoCd(args)] : [await runVitest(args)];
  if (args.length === 0) tested.push(await testArgoCd());
  for (const check of failedChecks) console.log(`The ${check} check failed: see above, or run \`npm run lint\`.`);
  conclude([checked, ...tested]);
});
