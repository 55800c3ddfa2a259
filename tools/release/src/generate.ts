// make generate
import { generatedFilesOf } from './generated.ts';
import { OPERATORS } from './operators.ts';
import { write } from './write.ts';

for (const operator of OPERATORS) write(await generatedFilesOf(operator));
