// The release's images, through Docker's buildx.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { step } from './foreground.ts';
import { run, scratchFolder } from './local/processes.ts';
import type { Builder } from './publish.ts';

const Digest = z.string().startsWith('sha256:');

export const docker: Builder = {
  async push(image, context, buildArgs = {}) {
    const metadata = join(scratchFolder('buildx'), 'metadata.json');
    await step('docker', [
      ...['buildx', 'build', '--push', `--tag=${image}`, '--platform=linux/amd64,linux/arm64'],
      ...['--sbom=true', '--provenance=mode=max', `--metadata-file=${metadata}`],
      ...Object.entries(buildArgs).map(([name, value]) => `--build-arg=${name}=${value}`),
      context,
    ]);
    const built = z.object({ 'containerimage.digest': Digest }).parse(JSON.parse(await readFile(metadata, 'utf8')));
    return built['containerimage.digest'];
  },

  async digestOf(image) {
    const manifest = await run('docker', ['buildx', 'imagetools', 'inspect', '--format={{json .Manifest}}', image]);
    return z.object({ digest: Digest }).parse(JSON.parse(manifest)).digest;
  },
};
