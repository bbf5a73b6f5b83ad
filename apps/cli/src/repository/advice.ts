// What to do about a change to something that was not read.
const BOTH = 'before and after the change, and give the results to --base and -f';

export const toRun = (command: string): string => `Run "${command}" ${BOTH}`;

export const ADVICE = {
  render: `Render it ${BOTH}`,
  decrypt: toRun('sops --decrypt'),
  set: 'Give the value with --set NAME=VALUE, or in the environment',
  separate: "Check each cluster's folders by themselves",
  cluster: 'Only a cluster can tell what it does: see "flotilla diff"',
  mend: 'Mend it',
} as const;
