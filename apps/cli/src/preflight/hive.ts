// Hive runs on another cluster, and leaves only a label on what it applies. The label stays after Hive has let go.
import { hasLabels, type Obj } from '@flotilla/kube-client';
import { Namespace } from '@flotilla/kube-client/kinds';
import { nameOf } from '@flotilla/runtime/internal';
import { target, type Shell } from './shell.ts';
import type { Finding, Survey } from './survey.ts';

const MANAGED = 'hive.openshift.io/managed';
const HUB = 'kubectl --context "${HIVE_CONTEXT:?}"';
const SET = '"${SYNC_SET:?}"';

const isUnderHive = (object: Obj): boolean => hasLabels(object, { [MANAGED]: 'true' });

export async function hiveFindings(survey: Survey, objects: readonly Obj[], home?: string): Promise<Finding[]> {
  const { original, shell } = survey;
  const managed = [...objects, ...(home === undefined ? [] : await survey.named(Namespace, home))].filter(isUnderHive);
  if (managed.length === 0) return [];
  const isReleased = [
    `${HUB} get selectorsyncset ${SET} -o jsonpath='{.spec.resourceApplyMode}' | grep -qx Upsert`,
    `sets=$(${HUB} -n "\${HIVE_NAMESPACE:?}" get clustersyncs -o jsonpath='{.items[*].metadata.name} {..selectorSyncSets[*].name}')`,
    `[ "$sets" != ' ' ]`,
    `! echo " $sets " | grep -qF " $SYNC_SET "`,
  ];
  const unlabel = managed.map((object) => shell.kubectl('label', ...target(object), `${MANAGED}-`));
  return [
    {
      check: 'installer',
      subject: managed.map(nameOf).join(', '),
      message:
        `Hive would put ${original.name} back, and in Sync mode it deletes all of a sync set that no longer selects the ` +
        "cluster. Set HIVE_CONTEXT, SYNC_SET, and HIVE_NAMESPACE to that of this cluster's ClusterSync. Run the first " +
        "command, wait until the ClusterSync shows the set's new generation, and take the cluster out of the set's " +
        'selector. Until then the second command does nothing',
      commands: [
        `${HUB} patch selectorsyncset ${SET} --type=merge -p '{"spec":{"resourceApplyMode":"Upsert"}}'`,
        [...isReleased, ...unlabel].join(' && '),
      ],
    },
  ];
}

/** Deleting the object earlier would lose the only sign of Hive. */
export function unlessUnderHive(shell: Shell, object: Obj, command: string): string {
  if (!isUnderHive(object)) return command;
  const label = shell.kubectl(
    'get',
    ...target(object),
    '-o',
    `jsonpath={.metadata.labels.${MANAGED.replaceAll('.', '\\.')}}`,
  );
  return `hive=$(${label}) && [ -z "$hive" ] && ${command}`;
}
