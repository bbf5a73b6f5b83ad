// `flotilla check` over a repository of meshes and KeyPairs, at two sizes.
import { flotilla, folderWith, mesh } from '../cli/command.ts';
import { range } from './measure.ts';
import type { Row } from './rig.ts';

const SIZES = [500, 2000] as const;
const TLS = 'listeners: [{port: 5671, sslProfile: tls}], sslProfiles: [{name: tls, generateCredentials: true}]';

/** Of ten resources, seven are plain meshes, one is a mesh with certificates, and two are KeyPairs with RSA keys. */
function repository(folder: string, size: number, image: string): Record<string, string> {
  const files = range(size).map((index): [string, string] => {
    const name = `r${index}, namespace: team-${Math.floor(index / 20)}`;
    const plan = `deploymentPlan: {image: ${index === 1 ? image : 'router'}}`;
    const text =
      index % 10 >= 8
        ? `apiVersion: kupenstack.io/v1alpha1\nkind: KeyPair\nmetadata: {name: ${name}}\nspec: {}\n`
        : mesh(name, `{${plan}, ${index % 10 === 0 ? TLS : ''}}`);
    return [`${folder}/team-${Math.floor(index / 20)}/r${index}.yaml`, text];
  });
  return Object.fromEntries(files);
}

async function seconds(cwd: string, flags: string, expected: string): Promise<number> {
  const began = performance.now();
  const { code, stdout, stderr } = await flotilla(`check ${flags}`, { cwd });
  if (code !== 0 || !stdout.includes(expected)) throw new Error(`check went wrong: ${stdout.slice(-500)}${stderr}`);
  return (performance.now() - began) / 1000;
}

export async function check(): Promise<Row[]> {
  const rows: Row[] = [];
  const times: number[] = [];
  for (const size of SIZES) {
    const cwd = folderWith({ ...repository('base', size, 'router'), ...repository('head', size, 'other') });
    const alone = await seconds(cwd, '-f head', `Checked ${size} resources`);
    const compared = await seconds(cwd, '-f head --base base', 'restart 1 workload');
    times.push(compared / size);
    rows.push({ measure: `check, ${size} resources: s`, value: alone, limit: 30 });
    rows.push({ measure: `check --base, ${size} resources: s`, value: compared, limit: 60 });
  }
  const [small = NaN, large = NaN] = times;
  return [
    ...rows,
    {
      measure: `check --base: time for each resource, ${SIZES[1]} over ${SIZES[0]}`,
      value: large / small,
      limit: 1.25,
    },
  ];
}
