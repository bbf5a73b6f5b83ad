import { UsageError, VERSION } from '@flotilla/runtime/internal';
import { approve, pause, reconcile, restart, resume } from './annotate.ts';
import { backup } from './backup/backup.ts';
import { restore } from './backup/restore.ts';
import { preflight } from './preflight/command.ts';
import { candidates, completion } from './completion.ts';
import { status } from './status/command.ts';
import { check } from './check/command.ts';
import { diff } from './diff/command.ts';
import { why } from './why/command.ts';
import { CONNECTION_OPTIONS, OPTIONS, parseOptions, type Command, type OptionName } from './options.ts';
import { print, table, type Line } from './output/terminal.ts';

const COMMANDS = new Map<string, Command>(
  Object.entries({
    status,
    why,
    check,
    diff,
    approve,
    pause,
    resume,
    reconcile,
    restart,
    preflight,
    backup,
    restore,
    completion,
  }),
);

/** Resolves to the exit code. */
export async function run(argv: readonly string[]): Promise<number> {
  if (argv[0] === '__complete') return show(await candidates(COMMANDS, argv.slice(1)));
  const { options, positionals } = parseOptions(argv);
  const [name, ...args] = positionals[0] === 'help' ? positionals.slice(1) : positionals;
  if (options.version || name === 'version') return show([`flotilla ${VERSION}`]);
  const wantsHelp = options.help === true || positionals[0] === 'help';
  if (name === undefined && wantsHelp) return show(overview());
  const command = COMMANDS.get(name ?? '');
  if (name === undefined || !command) {
    const problem = name === undefined ? 'name a command' : `there is no command "${name}"`;
    throw new UsageError(`${problem}; the commands are ${[...COMMANDS.keys()].join(', ')}`);
  }
  if (wantsHelp) return show(helpOf(name, command));

  // An alias may pass these to every command.
  const allowed: string[] = [...command.options, ...CONNECTION_OPTIONS];
  const stray = Object.keys(options).find((given) => !allowed.includes(given));
  if (stray) throw new UsageError(`${name} takes no --${stray}`);
  const formats = ['text' as const, ...(command.formats ?? [])];
  const format = formats.find((one) => one === (options.output ?? 'text'));
  if (!format) throw new UsageError(`-o must be ${formats.join(' or ')}`);
  return command.run(args, options, format);
}

function show(lines: readonly Line[]): number {
  print(lines);
  return 0;
}

function overview(): Line[] {
  return [
    "Shows what is wrong with the resources of Flotilla's operators, why, and what a change will do.",
    '',
    'Usage: flotilla COMMAND [flags]',
    '',
    ...table(Array.from(COMMANDS, ([name, { summary }]) => [`  ${name}`, summary])),
    '',
    'The exit code is 0 for success, 1 for findings, and 2 for misuse or a failure to run.',
    'flotilla COMMAND --help lists the flags of a command.',
  ];
}

function helpOf(name: string, { usage, summary, options, formats = [] }: Command): string[] {
  const describe = (long: OptionName): string[] => {
    const option = OPTIONS[long];
    const value = long === 'output' ? ['text', ...formats].join('|') : 'value' in option ? option.value : '';
    return [`  ${'short' in option ? `-${option.short}, ` : ''}--${long} ${value}`.trimEnd(), `      ${option.help}`];
  };
  const flags = options.length > 0 ? ['', 'Flags:', ...options.flatMap(describe)] : [];
  return [summary, '', `Usage: flotilla ${name} ${usage}`, ...flags];
}
