export { YamlError } from './errors.ts';
export { readYaml, type ReadOptions, type YamlDocument } from './read.ts';
export { decodeText } from './text.ts';
export { toYaml } from './write.ts';
