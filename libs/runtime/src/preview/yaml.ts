export { toYaml } from '@flotilla/yaml';
