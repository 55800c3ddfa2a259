import { cp, mkdir, mkdtempDisposable, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { operatorImage, writeArchive } from '@quintet/images';
import { chartOf } from '@quintet/test-kit';
import { Argument, program } from 'commander';
import { execa } from 'execa';
import { parseDocument } from 'yaml';
import { OPERATORS } from './operators.ts';

async function packChart(operator: string, repository: string, output: string): Promise<void> {
  await using copy = await mkdtempDisposable(path.join(tmpdir(), 'quintet-chart-'));
  await cp(chartOf(operator), copy.path, { recursive: true, dereference: true });
  const file = path.join(copy.path, 'values.yaml');
  const values = parseDocument(await readFile(file, 'utf8'));
  values.setIn(['image', 'repository'], repository);
  await writeFile(file, values.toString());
  await execa`helm package ${copy.path} --destination ${output}`;
}

program
  .name('pack')
  .description(
    "Writes an operator's image and a chart that names it, and prints the name to push the image under.",
  )
  .addArgument(new Argument('<operator>').choices(OPERATORS))
  .requiredOption('--registry <prefix>', 'where the image will be, such as registry.example/team')
  .requiredOption('--output <folder>', 'gets <operator>.tar and <operator>-<version>.tgz')
  .action(async (operator: string, { registry, output }: { registry: string; output: string }) => {
    const image = await operatorImage(operator);
    await mkdir(output, { recursive: true });
    await writeArchive(image, path.join(output, `${operator}.tar`));
    await packChart(operator, `${registry}/${operator}`, output);
    console.log(image.name.replace('quintet', registry));
  });

await program.parseAsync().catch((error: Error) => program.error(error.message));
