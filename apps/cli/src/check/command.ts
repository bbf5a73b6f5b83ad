import { useQuickKeys } from '@flotilla/pki';
import { renderFlags, UsageError } from '@flotilla/runtime/internal';
import { namespaceOf } from '../cluster/cluster.ts';
import { listOf, type Command, type Options } from '../options.ts';
import { effectOf, EFFECTS, type Effect } from '../output/effects.ts';
import { Reader } from '../repository/contents.ts';
import { openRepositories } from '../repository/open.ts';
import { Variables } from '../repository/variables.ts';
import { judge } from './judge.ts';
import { report } from './report.ts';
import { Setups } from './setups.ts';

const VARIABLE = /^([A-Za-z_]\w*)=(.*)$/s;

export const check: Command = {
  usage: '-f PATH… [--base PATH] [flags]',
  summary: 'Check manifests with no cluster, and say what a change to them creates, restarts and deletes.',
  options: ['filename', 'recursive', 'base', 'exclude', 'fail-on', 'namespace', 'api-versions', 'set', 'output'],
  formats: ['json', 'markdown'],
  async run(args, options, format) {
    if (!options.filename) throw new UsageError('check needs -f PATH');
    // The shell turns `-f *.yaml` into one flag and more words.
    const paths = [...options.filename, ...args];
    const failOn = failOnOf(options);
    const apiVersions = listOf(options['api-versions']);
    if (!renderFlags.shape.apiVersions.safeParse(apiVersions).success)
      throw new UsageError('--api-versions takes GROUP/VERSION or GROUP/VERSION/KIND');
    if (paths.includes('-') && options.base?.includes('-')) throw new UsageError('only one of -f and --base can be -');
    const { set = [], base: basePaths, exclude } = options;
    const setups = new Setups(set.filter((one) => !VARIABLE.test(one)));
    const values = set.flatMap((one) => (VARIABLE.test(one) ? [VARIABLE.exec(one) ?? []] : []));
    const variables = new Variables(new Map(values.map(([, name = '', value = '']) => [name, value])), process.env);
    useQuickKeys();

    const reader = new Reader(namespaceOf(options) ?? 'default', variables);
    const { head, base } = await openRepositories(reader, paths, basePaths, exclude);
    const verdict = await judge(head, base, { hasBase: base !== undefined, apiVersions, setups });
    const { findings, changes = [], unread } = verdict;
    const forbidden = failOn.filter((effect) => changes.some((change) => effectOf(change) === effect));
    const isBlind = failOn.length > 0 && unread.some(({ changed }) => changed);
    const passed = forbidden.length === 0 && !isBlind && !findings.some(({ severity }) => severity === 'error');
    report({ passed, ...verdict, forbidden, failOn }, format, (text) => variables.shown(text));
    return passed ? 0 : 1;
  },
};

function failOnOf(options: Options): Effect[] {
  const words = listOf(options['fail-on']);
  const effects = EFFECTS.filter((effect) => words.includes(effect));
  if (effects.length < new Set(words).size || (options['fail-on'] && words.length === 0))
    throw new UsageError(`--fail-on takes ${EFFECTS.join(', ')}`);
  if (effects.length > 0 && !options.base) throw new UsageError('--fail-on needs --base');
  return effects;
}
