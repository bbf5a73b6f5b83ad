// The shell's script only hands the words to `flotilla __complete`, so it never needs to be installed again.
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '@flotilla/runtime/internal';
import { Cluster } from './cluster/cluster.ts';
import { KINDS, OPERATORS, parseTargets } from './operators.ts';
import { OPTIONS, parseOptions, type Command } from './options.ts';
import { print } from './output/terminal.ts';

const CLUSTER_MS = 3000;

const SCRIPTS = new Map(
  Object.entries({
    bash: `_flotilla() {
  local IFS=$'\\n' words
  IFS=' ' read -ra words <<<"\${COMP_LINE:0:COMP_POINT}"
  [[ \${COMP_LINE:0:COMP_POINT} == *' ' ]] && words+=('')
  COMPREPLY=($("$1" __complete "\${words[@]:1}" 2>/dev/null))
  [[ \${COMPREPLY[0]} == */ ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _flotilla flotilla kubectl-flotilla`,
    zsh: `#compdef flotilla kubectl-flotilla
_flotilla() {
  local -a found=(\${(f)"$("$words[1]" __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  (( $#found )) || { _files; return }
  compadd -S '' -- \${(M)found:#*/}
  compadd -- \${found:#*/}
}
compdef _flotilla flotilla kubectl-flotilla`,
    fish: `complete -c flotilla -a '(flotilla __complete (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
  }),
);

export const completion: Command = {
  usage: [...SCRIPTS.keys()].join('|'),
  summary: 'Print the script that completes commands, flags and names in a shell.',
  options: [],
  run([shell = '']) {
    const script = SCRIPTS.get(shell);
    if (!script) throw new UsageError(`name a shell: ${[...SCRIPTS.keys()].join(', ')}`);
    print(script.split('\n'));
    return Promise.resolve(0);
  },
};

/** What the last of the words could become. None leaves it to the shell, which offers files. */
export async function candidates(commands: ReadonlyMap<string, Command>, words: readonly string[]): Promise<string[]> {
  const [before, word = ''] = [words.slice(0, -1), words.at(-1)];
  const command = before.map((one) => commands.get(one)).find(Boolean);
  const valued = Object.entries(OPTIONS).find(
    ([long, option]) =>
      'value' in option && [`--${long}`, 'short' in option && `-${option.short}`].includes(before.at(-1) ?? ''),
  )?.[0];

  async function all(): Promise<readonly string[]> {
    if (valued === 'output') return ['text', ...(command?.formats ?? [])];
    if (valued === 'fail-on') return ['create', 'change', 'restart', 'delete'];
    if (valued) return [];
    if (!command) return [...commands.keys()];
    if (word.startsWith('-')) return [...command.options, 'help'].map((name) => `--${name}`);
    if (command === completion) return [...SCRIPTS.keys()];
    if (command.usage.startsWith('OPERATOR')) return OPERATORS.map(({ name }) => name);
    if (!command.usage.includes('KIND/NAME')) return [];
    const [kind = '', name] = word.split('/');
    if (name === undefined) return KINDS.map(({ api }) => `${api.kind.toLowerCase()}/`);
    const cluster = await Cluster.open(parseOptions(before).options, { silent: true });
    return (await cluster.find(parseTargets([kind]))).map(({ resource }) => `${kind}/${resource.metadata.name}`);
  }
  const found = await Promise.race([all().catch(() => []), sleep(CLUSTER_MS, [], { ref: false })]);
  return found.filter((one) => one.startsWith(word));
}
