import { defineController, defineResource, kinds, runOperator } from '@quintet/shared-k8s';
import * as z from 'zod';

const greeting = defineResource({
  apiVersion: 'example.quintet.dev/v1',
  kind: 'Greeting',
  plural: 'greetings',
  description: 'Greets each person in a ConfigMap of their own.',
  spec: z.strictObject({
    people: z.array(z.string()).describe('Whom to greet.'),
    word: z.string().default('Hello').describe('How to greet them.'),
  }),
});

const controller = defineController({
  resource: greeting,
  owns: [kinds.ConfigMap],
  render: (spec, { name, namespace }) =>
    spec.people.map((person) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `${name}-${person}`, namespace },
      data: { text: `${spec.word}, ${person}!` },
    })),
});

await runOperator({
  name: 'greeter',
  version: '1.0.0',
  description: 'An example operator.',
  controllers: () => [controller],
});
