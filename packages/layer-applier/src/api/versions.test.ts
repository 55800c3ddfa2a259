import { expect, test } from 'vitest';
import { accepts, dependencyFault, parseDependency, reaches } from './versions.ts';

test.for([
  ['base', 'anything', true],
  ['base@0.1.01', '0.1.01', true],
  ['base@0.1.01', '0.1.1', false],
  ['base@1.x', '1.2.0', false],
  ['base@a@b', 'a@b', true],
  ['base@>=1.2', '1.10', true],
  ['base@>=1.2', 'v1.1.9', false],
  ['base@>= 0.1 <0.2', '0.1.01', true],
  ['base@^1', '2', false],
  ['base@>=1', 'abc123', false],
] as const)('%s accepts %s: %s', ([text, version, accepted]) => {
  expect(dependencyFault(parseDependency(text))).toBeUndefined();
  expect(accepts(parseDependency(text), version)).toBe(accepted);
});

test.for(['', '@1', 'base@', 'base@>=', 'base@>=1 junk', 'base@>=1,<2'])(
  'the dependency "%s" is refused',
  (text) => {
    expect(dependencyFault(parseDependency(text))).toBeDefined();
  },
);

test.for([
  ['v1.30.0-eks-1', 'v1.30', true],
  ['v1.34.3', '1.99', false],
  ['v1.30.1+k3s1', '1.30.2', false],
  ['v1.30.0', 'v1.9', true],
  ['v2.0.0', '1.99.9', true],
] as const)('a server at %s reaches %s: %s', ([server, lowest, reached]) => {
  expect(reaches(server, lowest)).toBe(reached);
});
