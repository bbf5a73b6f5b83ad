import { flowYaml } from '@flotilla/runtime';
import { stringify, type ScalarTag } from 'yaml';

const WORD = /^[A-Za-z/][\w./+-]*$/;
const KEYWORD = /^(y|n|yes|no|on|off|true|false|null)$/i;

const text: ScalarTag = {
  tag: 'tag:yaml.org,2002:str',
  default: true,
  identify: (value) => typeof value === 'string',
  resolve: (source) => source,
  stringify: ({ value }) => quote(String(value)),
};

/** For the backend's YAML 1.1 parser, to which a bare `no`, `0640`, `1:30` or `<<` is not text. */
export function toYaml(value: unknown): string {
  return stringify(value, { customTags: (tags) => [text, ...tags], aliasDuplicateObjects: false, lineWidth: 0 });
}

function quote(value: string): string {
  return WORD.test(value) && !KEYWORD.test(value) ? value : flowYaml(value);
}
