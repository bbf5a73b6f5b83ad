import assert from 'node:assert/strict';
import { isNovaWrite } from '../../harness/openstack.ts';
import { isStoring } from '../environment.ts';
import { runScenario, upTo, type FaultClass, type Trial } from '../reference.ts';

/** Kills the operator after each write in turn, and also stores each write and loses its reply. */
export const crashes: FaultClass = (env, reference) => {
  const { proxy, cloud } = env;
  const trial = (name: string, arm: (crash: () => Promise<void>) => () => boolean): Trial => ({
    name,
    async run() {
      const struck = arm(async () => {
        await env.operator.kill();
        env.operator.spawn();
      });
      await runScenario(env, reference);
      assert.ok(struck(), 'the fault was never put in');
      env.history.assertDataIsStable('Secret');
    },
  });
  const atNova = (nth: number, then: () => Promise<void>): (() => boolean) => {
    let count = 0;
    assert.ok(cloud);
    cloud.proxy.intercept = async (request, forward) => {
      const reply = await forward();
      return isNovaWrite(request) && ++count === nth ? then().then(() => 'drop') : reply;
    };
    return () => count >= nth;
  };

  return [
    ...upTo(reference.writes).flatMap((nth) => [
      trial(`kill after write ${nth}`, (crash) => {
        let struck = false;
        void proxy.afterWrite(nth, crash, isStoring).then(() => (struck = true));
        return () => struck;
      }),
      trial(`lose the reply to write ${nth}`, () => {
        const rule = proxy.inject(isStoring, { type: 'lose-reply' }, { skip: nth - 1, times: 1 });
        return () => rule.hits === 1;
      }),
    ]),
    ...upTo(reference.cloudWrites).flatMap((nth) => [
      trial(`kill after Nova write ${nth}`, (crash) => atNova(nth, crash)),
      trial(`lose the reply to Nova write ${nth}`, () => atNova(nth, () => Promise.resolve())),
    ]),
  ];
};
