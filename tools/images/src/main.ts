import { program } from 'commander';
import { writeArchive } from './archive.ts';
import { documentsOf } from './image.ts';
import { operatorImage } from './operator-image.ts';

program
  .name('images')
  .description("Packs an operator's bundle as an OCI archive, and prints the image's name and digest.")
  .argument('<operator>', 'a folder under packages/')
  .requiredOption('-o, --output <file>', 'the archive to write')
  .action(async (operator: string, { output }: { output: string }) => {
    const image = await operatorImage(operator);
    await writeArchive(image, output);
    console.log(`${image.name}@${documentsOf(image).manifest.digest}`);
  });

await program.parseAsync().catch((error: Error) => program.error(error.message));
